"""What `kettle-pig` and `kettle-hive` share: a filter from lines of text to lines of text, and ways to ship it."""
