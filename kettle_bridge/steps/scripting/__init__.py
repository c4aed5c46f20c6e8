"""The steps of Spoon's Scripting category."""
