"""`kettle-bridge lineage --serve`: the page and a JSON API over HTTP. It needs the `serve` extra."""
