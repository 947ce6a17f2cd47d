"""Many fits of one data set: cross-validation, tuning, sweeps and groups."""
