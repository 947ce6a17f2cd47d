"""What a cell is: where it lies in the file, how it is written, and its value."""
