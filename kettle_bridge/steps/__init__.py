"""Step types, in a folder for each of Spoon's categories. See docs/writing-a-step.md."""
