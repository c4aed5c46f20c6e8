"""The steps of Spoon's Lookup category."""
