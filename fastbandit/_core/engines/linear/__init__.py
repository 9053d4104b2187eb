"""UCB over a confidence ellipsoid."""
