"""The `pywebgl` command and its subcommands."""
