"""One module for each format that runs and landmarks come in."""
