"""Extracts code blocks, links and anchors from Markdown pages."""

import io
import re
from collections import Counter
from contextlib import redirect_stdout
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt


class CodeBlock(NamedTuple):
    source: str
    first_line: int  # zero-based
    expected_output: str | None  # the content of a `text` block that directly follows


def parse_page(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def get_code_blocks(page, language):
    tokens = parse_page(page)
    blocks = []
    for token, next_token in zip(tokens, [*tokens[1:], None], strict=True):
        if token.type == "fence" and token.info == language:
            has_output = next_token is not None and next_token.info == "text"
            blocks.append(
                CodeBlock(token.content, token.map[0] + 1, next_token.content if has_output else None)
            )
    return blocks


def run_python_blocks(page):
    """Run the page's Python blocks in one namespace, and yield each with its standard output."""
    namespace = {"__name__": "page"}
    for block in get_code_blocks(page, "python"):
        # With the padding, tracebacks and `inspect.getsource` find the block's lines in the page.
        code = compile("\n" * block.first_line + block.source, page, "exec")
        with redirect_stdout(io.StringIO()) as output:
            exec(code, namespace)
        yield block, output.getvalue()


def get_anchors(page):
    """Return the anchors that GitHub generates for the page's headings."""
    tokens = parse_page(page)
    counts = Counter()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(child.content for child in tokens[index + 1].children)
            counts[re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")] += 1
    return {f"{slug}-{index}" if index else slug for slug, count in counts.items() for index in range(count)}


def find_broken_links(page):
    """Return the relative links and images of the page whose file or anchor does not exist."""
    broken_links = []
    for token in (child for parent in parse_page(page) for child in parent.children or ()):
        link = unquote(token.attrGet("href") or token.attrGet("src") or "")
        url = urlsplit(link)
        if not link or url.scheme:
            continue
        target = page.parent / url.path if url.path else page
        if not target.exists() or (url.fragment and url.fragment not in get_anchors(target)):
            broken_links.append(link)
    return broken_links
