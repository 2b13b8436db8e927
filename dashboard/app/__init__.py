"""The page: one store for each visitor, and a Panel `Viewer` for each view."""
