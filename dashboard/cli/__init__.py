"""The `ghaut` command. `commands` has its options; other modules load only when they are run."""

from dashboard.cli.commands import main

__all__ = ["main"]
