"""SQL, parsed to tables and columns."""
