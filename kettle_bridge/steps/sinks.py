"""Steps that write rows somewhere."""
