"""The `chainproof` command: one short module for each subcommand."""
