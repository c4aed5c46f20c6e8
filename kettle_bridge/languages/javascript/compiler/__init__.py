"""Compiles a script without state or loops to expressions of the plan, which run vectorised and on Spark.

The expressions never fail, and both branches of an `if` are computed. Beside the results come two conditions: the rows
on which the script fails, and the rows that the expressions cannot do exactly, which QuickJS then runs.
"""
