"""What the user has done: immutable state, undo, and saving."""
