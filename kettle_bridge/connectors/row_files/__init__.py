"""CSV, JSON Lines and Parquet files, and output that is whole or absent."""
