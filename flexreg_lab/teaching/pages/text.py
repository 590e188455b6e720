"""Turns text, a student's included, into HTML that can run no script and fetch nothing."""

import html
import re
from functools import cache
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

TAGS = """
    p br hr em strong code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 img div span s
    table thead tbody tr th td
    math mrow mi mn mo mtext mspace ms msub msup msubsup mfrac msqrt mroot mstyle mpadded mphantom
    munder mover munderover mtable mtr mtd
"""
MATH_ATTRIBUTES = {"display", "displaystyle", "mathvariant", "stretchy", "accent", "linethickness"}
EMBEDDED_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")
MAX_FORMULA, MAX_TEXT = 5000, 50_000


def inline(text: str) -> Markup:
    """Plain text in which backticks mark code.

    >>> print(inline("`a < b` & more"))
    <code>a &lt; b</code> &amp; more
    """
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def markdown(text: str) -> Markup:
    """Markdown with typeset maths. HTML in it is shown as text, and only embedded images load."""
    if len(words := EMBEDDED_IMAGE.sub("", text)) > MAX_TEXT:
        return Markup("<pre>{}\n[The rest is left out.]</pre>").format(words[:MAX_TEXT])
    rendered = _parser().render(text.encode(errors="replace").decode())
    attributes = {"*": MATH_ATTRIBUTES, "img": {"src", "alt"}, "ol": {"start"}, "mspace": {"width"}}
    return Markup(
        nh3.clean(
            rendered,
            tags=set(TAGS.split()),
            attributes=attributes,
            attribute_filter=_embedded_only,
            url_schemes={"data"},
        )
    )


@cache
def title(text: str) -> Markup:
    """A line of the instructor's Markdown, which may hold maths, without its paragraph."""
    return Markup(re.sub(r"^<h1>|</h1>\s*$", "", markdown("# " + " ".join(text.split()))))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, double_inline=True, allow_labels=False, renderer=_maths)
    return parser.use(amsmath_plugin, renderer=lambda tex: _maths(tex, {"display_mode": True}))


def _maths(tex: str, options: dict[str, Any]) -> str:
    as_typed = f"<code>{html.escape(tex)}</code>"
    if len(tex) > MAX_FORMULA or "newcommand" in tex or "\\def" in tex:  # macros can explode
        return as_typed
    # The converter copies what is in \text{...} into its markup unescaped.
    safe = re.sub(
        r"\\begin{aligned}(.*?)\\end{aligned}", r"\\begin{align*}\1\\end{align*}", tex, flags=re.S
    )
    safe = safe.replace("<", "＜").replace(">", "＞")
    try:
        mathml = convert(safe, display="block" if options["display_mode"] else "inline")
    except Exception:  # it has a class of its own for each kind of faulty LaTeX
        return as_typed
    return (
        re.sub("<mi>([＜＞])</mi>", r"<mo>\1</mo>", mathml)
        .replace("＜", "&lt;")
        .replace("＞", "&gt;")
    )


def _embedded_only(tag: str, attribute: str, value: str) -> str | None:
    return None if attribute == "src" and not EMBEDDED_IMAGE.fullmatch(value) else value
