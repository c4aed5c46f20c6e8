"""One module per step type, named after it: `StringCut` is in `string_cut.py`. See docs/writing-a-step.md."""
