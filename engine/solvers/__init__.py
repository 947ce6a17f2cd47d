"""Solvers for the problem that one step poses. They know matrices, and nothing of losses or data."""
