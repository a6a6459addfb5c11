"""Work on a Ray cluster. `bertcl.cluster` has its public names."""
