"""What runs a transformation: Arrow or PDI."""
