"""Step and Fit, and the noise, inference and diagnostics that follow from them."""
