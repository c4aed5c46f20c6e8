"""CSV, JSON Lines and Parquet files, for the command line."""
