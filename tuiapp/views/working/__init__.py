"""The arithmetic of one step, as lines that a reader can check with a calculator."""
