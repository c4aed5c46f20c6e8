"""Runs the scripts of Modified JavaScript Value on QuickJS, as Rhino 1.7R3 runs them inside PDI."""
