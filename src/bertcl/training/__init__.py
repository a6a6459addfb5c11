"""Learning one task: `kinship` decides what to share, `student` holds what trains, and `loop` trains it."""
