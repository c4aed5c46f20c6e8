"""The languages that users write inside steps: JavaScript, Java expressions and formulas."""
