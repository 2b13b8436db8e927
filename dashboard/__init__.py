"""All that a person touches: the command line, the page, notebooks and exports. No statistics."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `ghaut --help` need not import NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
