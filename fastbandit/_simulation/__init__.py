"""`simulate`, `compare` and their checkpoints."""
