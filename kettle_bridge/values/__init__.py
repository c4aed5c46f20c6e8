"""Kettle's types and what they mean: formats, conversion, comparison."""
