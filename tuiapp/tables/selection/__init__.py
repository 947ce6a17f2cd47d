"""From a table and a choice of columns to points, for `dataset`."""
