"""The panes, which get state and post messages, and the way in for keys."""
