"""Accuracy and speed at full size: `python -m benchmarks`."""
