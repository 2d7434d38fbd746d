"""The `windowsmith` command."""
