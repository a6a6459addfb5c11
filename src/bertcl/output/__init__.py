"""What the library answers, and how that is written. Nothing here imports torch."""
