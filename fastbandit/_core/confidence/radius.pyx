"""The radius formula of `radius.pxd`, for Python code."""


def evaluate_radius(Radius radius, double log_det_ratio, double count):
    """Return the radius after `count` rewards. `radius` maps the fields of the struct to their values."""
    return compute_radius(&radius, log_det_ratio, count)
