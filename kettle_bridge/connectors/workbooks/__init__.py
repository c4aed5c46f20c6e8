"""Writes Excel workbooks."""
