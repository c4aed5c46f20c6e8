"""Helpers that steps of several categories share."""
