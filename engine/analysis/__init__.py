"""What fits mean: the verdict, calibration, comparison and simulation."""
