"""A fit as text, tables, JSON, CSV, a figure and code."""
