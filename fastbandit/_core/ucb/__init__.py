"""The argmax of a UCB index, and certificates that it is unchanged."""
