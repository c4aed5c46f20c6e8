"""Runs a plan on Spark DataFrames."""
