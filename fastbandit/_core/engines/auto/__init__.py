"""The compiled parts of `AutoBandit`: its rounds, and the inner loops of its planner."""
