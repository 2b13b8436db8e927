"""All that a person touches: the command line, the page and the exports. No statistics here."""
