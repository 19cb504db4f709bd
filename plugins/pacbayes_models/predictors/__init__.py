"""What comes of a fit: predictors, their losses, and the frozen result."""
