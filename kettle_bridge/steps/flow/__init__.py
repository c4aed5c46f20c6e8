"""The steps of Spoon's Flow category."""
