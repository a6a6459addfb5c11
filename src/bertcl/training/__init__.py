"""A `domain` learns each `task`: `kinship` says what to share, `learner` holds what trains, `loop` trains it."""
