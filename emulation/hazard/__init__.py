"""Scenarios, and the hazard products that a Fit gives for them."""
