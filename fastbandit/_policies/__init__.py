"""The built-in policies, one module for each family."""
