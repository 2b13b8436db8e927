"""Products as files. The command line, the page and a notebook all write through `Result`."""
