"""Scripts that repeat a fit with another tool. Each matches the objective exactly, or is refused."""
