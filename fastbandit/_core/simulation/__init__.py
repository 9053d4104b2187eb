"""The simulation loop, reward models and noise."""
