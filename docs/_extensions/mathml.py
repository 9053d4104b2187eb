"""Sphinx extension that converts LaTeX to MathML at build time, so that pages load no script or font."""

import re

from docutils import nodes
from docutils.utils.math import MathError
from docutils.utils.math.latex2mathml import tex2mathml
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger
from sphinx.util.typing import ExtensionMetadata
from sphinx.writers.html5 import HTML5Translator

THIN_SPACE = '<mspace width="0.17em"></mspace>'
FUNCTION_NAME = r"<mi>\w+</mi>\s*<mo>&ApplyFunction;</mo>"
# Patterns and replacements that give TeX's spacing where the default of browsers differs.
SPACING_RULES = [
    # Bars, ceilings, floors and slashes keep their size and have no padding.
    (r"<mo[^>]*>([|‖⌈⌉⌊⌋/])</mo>", r'<mo stretchy="false" lspace="0" rspace="0">\1</mo>'),
    # A function name is separated from a preceding operand, and from an argument without parentheses.
    (rf"(</(?:mi|mn|msub|msup)>)(?=\s*{FUNCTION_NAME})", rf"\1{THIN_SPACE}"),
    (rf"({FUNCTION_NAME})(?!\s*<mo[ >])", rf"\1{THIN_SPACE}"),
]


def render_formula(translator: HTML5Translator, node: nodes.math | nodes.math_block) -> None:
    """Write `node` as MathML, or log a warning if its LaTeX is invalid."""
    is_block = isinstance(node, nodes.math_block)
    try:
        mathml = tex2mathml(node.astext(), as_block=is_block)
    except MathError as error:
        getLogger(__name__).warning(f"invalid formula {node.astext()!r}: {error}", location=node)
    else:
        for pattern, replacement in SPACING_RULES:
            mathml = re.sub(pattern, replacement, mathml)
        translator.body.append(f'<div class="math">{mathml}</div>' if is_block else mathml)
    raise nodes.SkipNode


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_html_math_renderer("mathml", (render_formula, None), (render_formula, None))
    return {"parallel_read_safe": True, "parallel_write_safe": True}
