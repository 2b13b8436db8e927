"""The runs of a simulator on a grid: their checks, files, import and design."""
