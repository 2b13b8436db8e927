"""What is assumed about future flows, and the weighted events that stand for it."""
