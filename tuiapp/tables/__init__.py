"""Files to named columns, with a record of what was left out."""
