"""The `ghaut` command. Heavy libraries are `lazy` imports, so that `--help` comes at once."""

from dashboard.cli.commands import main

__all__ = ["main"]
