"""How the ready model is learned. `make ready` runs all of it, and `build.py` is the place to start reading."""
