"""Where a model is wrong, and whether one revision is worse than another."""
