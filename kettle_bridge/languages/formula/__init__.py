"""The language of the Formula step, which is LibFormula's, as expressions of the plan."""
