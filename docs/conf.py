"""Sphinx configuration. `make docs` builds the site."""

import re
import sys
from pathlib import Path

import fastbandit

sys.path.append(str(Path(__file__).parent / "_extensions"))

project = "fastbandit"
release = fastbandit.__version__

extensions = ["mathml", "myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4  # the same anchors as on GitHub

default_role = "py:obj"  # `name` in a docstring links to that object, if it is documented
add_module_names = False
toc_object_entries_show_parents = "hide"
autodoc_typehints = "none"  # the Parameters and Returns sections give the types
autodoc_member_order = "groupwise"
numpydoc_show_class_members = False  # the class template lists them
autosummary_ignore_module_all = False
autosummary_context = {
    "policy_names": [
        name
        for name in fastbandit.__all__
        if isinstance(value := getattr(fastbandit, name), type) and issubclass(value, fastbandit.Policy)
    ]
}

html_theme = "furo"
html_title = f"{project} {release}"
html_static_path = ["_static"]
html_css_files = ["custom.css"]
html_math_renderer = "mathml"
html_show_copyright = False
html_copy_source = False


def skip_undocumented_tuple_field(app, object_type, name, member, skip, options) -> bool | None:
    """Omit the placeholder docstrings of named-tuple fields, which the class docstring describes."""
    is_placeholder = (getattr(member, "__doc__", None) or "").startswith("Alias for field number")
    return True if is_placeholder else None


def unlink_noise_parameter(app, object_type, name, member, options, lines) -> None:
    """Render `noise` as a literal, because it names a parameter and would link to `fastbandit.noise`."""
    lines[:] = [re.sub(r"(?<![`:])`noise`", "``noise``", line) for line in lines]


def setup(app) -> None:
    app.connect("autodoc-process-docstring", unlink_noise_parameter)
    app.connect("autodoc-skip-member", skip_undocumented_tuple_field)
