"""The `kettle-bridge` command."""
