"""What is fitted: the observations, and the linear and non-linear models."""
