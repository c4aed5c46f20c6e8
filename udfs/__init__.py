"""The hosts: their schemas and wire formats."""
