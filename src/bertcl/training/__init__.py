"""A `domain` learns each `task`: the `probe` feeds a `plan`, `learner` holds what trains, `loop` trains it."""
