"""UCB over a Gaussian process posterior."""
