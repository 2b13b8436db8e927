"""`python -m dashboard.cli` is `ghaut`."""

from dashboard.cli import main

main()
