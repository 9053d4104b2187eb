# The module has only a C interface: see rank_one.pxd.
