"""The compiled core: every per-round operation, each written once."""
