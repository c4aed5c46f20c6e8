"""The formats in which the graph is written: HTML, GraphML, JSON and OpenLineage."""
