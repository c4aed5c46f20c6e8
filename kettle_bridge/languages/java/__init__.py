"""Java expressions, typed as the Janino compiler types them, as expressions of the plan."""
