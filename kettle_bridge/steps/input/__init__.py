"""The steps of Spoon's Input category."""
