"""One implementation of the engine interface for each algorithm."""
