"""Changes tables a batch at a time, with the result that PDI gets row by row."""
