"""Ties what a page says to what its code computes."""

import ast
import re

from docutils import nodes
from myst_nb.core.variables import RetrievalError
from myst_nb.ext.eval import retrieve_eval_data
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxRole

logger = logging.getLogger(__name__)
FORMAT = "__import__('flexreg_lab.explorers').explorers.numbers.format_number"


class KernelRole(SphinxRole):
    def evaluate(self, expression: str) -> object:
        """The expression's value at this point on the page, or None after a warning."""
        try:
            *_, result = retrieve_eval_data(self.inliner.document, expression)
        except RetrievalError as error:
            logger.warning("`%s` failed: %s", self.text, error, location=self.get_location())
            return None
        return ast.literal_eval(result.data["text/plain"])


class Number(KernelRole):
    """{num}`fit.edf:.1f` puts a computed number in the prose."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        expression, spec = re.fullmatch(r"(.+?)(?::([\w.,+%]+))?", self.text, re.DOTALL).groups("")
        shown = self.evaluate(f"{FORMAT}(({expression}), {spec!r})")
        return [nodes.Text(str(shown).replace(" × ", "\u00a0×\u00a0"))], []


class Claim(KernelRole):
    """{claim}`wide.edf < narrow.edf` shows nothing, and stops the build if it is false."""

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        if self.evaluate(f"bool(({self.text}))") is False:
            logger.warning("The claim `%s` is false.", self.text, location=self.get_location())
        return [], []


def check_agreement(app: Sphinx, doctree: nodes.document) -> None:
    """A cell tagged `agrees` compares a listing with the library, and must give True."""
    for cell in doctree.findall(nodes.container):
        if "tag_agrees" in cell["classes"] and cell[-1].astext().strip() != "True":
            logger.warning("A cell tagged `agrees` did not give True.", location=cell)


def run_removed_cells(app: Sphinx, page: str, source: list[str]) -> None:
    """Left alone, a removed cell would not run until the next visible one, if there is one."""
    tagged = re.compile(r"^(:?tags: .*)remove-cell", re.MULTILINE)
    source[0] = tagged.sub(r"\1remove-input, remove-output", source[0])


def setup(app: Sphinx) -> None:
    app.add_role("num", Number())
    app.add_role("claim", Claim())
    app.connect("doctree-read", check_agreement)
    app.connect("source-read", run_removed_cells)
