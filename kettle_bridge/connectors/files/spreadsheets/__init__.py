"""Reads xls, xlsx and ods files as the libraries of Excel Input do."""
