"""Calls to web services."""
