"""The built-in entry types, each in the module named after its `<type>`."""
