"""The Calculator's functions, by topic."""
