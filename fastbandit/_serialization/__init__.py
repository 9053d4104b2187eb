"""The file format of saved policies and checkpoints, which `docs/reference/format.md` specifies."""
