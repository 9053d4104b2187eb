"""The engine interface, action domains, and ask and tell."""
