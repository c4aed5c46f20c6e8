"""The bridge to PDI."""
