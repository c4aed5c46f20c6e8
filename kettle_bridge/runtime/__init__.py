"""What stands between the public API and the engines: choosing an engine, and running on it."""
