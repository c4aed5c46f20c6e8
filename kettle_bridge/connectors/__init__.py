"""Files, databases and the web. Nothing here knows about steps."""
