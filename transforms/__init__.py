"""Ready-made transformations."""
