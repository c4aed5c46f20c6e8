"""`.ktr` and `.kjb` files as a plain model."""
