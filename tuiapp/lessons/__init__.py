"""The built-in data and the guided lessons."""
