"""Arrays to lines of styled text, through plotext."""
