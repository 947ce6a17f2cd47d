"""The dashboard's state and its background work. It draws nothing."""
