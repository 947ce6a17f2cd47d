"""Text, workbooks and arrays as rows of cells."""
