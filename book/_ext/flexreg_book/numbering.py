"""Numbers each chapter by its file's name, so book/08-… is chapter 8 whatever comes before it.

Sphinx derives the numbers of figures, equations, definitions and exercises from these.
"""

import re
from collections.abc import Iterator

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.environment.collectors.toctree import TocTreeCollector


def _headings(entries: nodes.Element) -> Iterator[tuple[nodes.Element, list[nodes.Element]]]:
    """Each entry's link, and the lists of entries below it."""
    for entry in entries.children:
        if isinstance(entry, nodes.list_item):
            yield entry[0][0], entry[1:]


def assign_section_numbers(_: TocTreeCollector, env: BuildEnvironment) -> list[str]:
    before, env.toc_secnumbers = env.toc_secnumbers, {}
    for page, contents in env.tocs.items():
        if not (named := re.match(r"book/(\d+)-", page)):
            continue
        chapter = int(named[1])
        title, below = next(_headings(contents))
        links = [link for entries in below for link, _ in _headings(entries)]
        numbered = [(title, (chapter,)), *((a, (chapter, i)) for i, a in enumerate(links, 1))]
        # Deeper headings are listed with no number, or they would take the chapter's.
        numbers = {link["anchorname"]: () for link in contents.findall(nodes.reference)}
        for link, number in numbered:
            link["secnumber"], numbers[link["anchorname"]] = list(number), number
        env.titles[page]["secnumber"] = [chapter]
        env.toc_secnumbers[page] = numbers
    return [page for page, numbers in env.toc_secnumbers.items() if numbers != before.get(page)]


def setup(app: Sphinx) -> None:
    for collector in (TocTreeCollector, *TocTreeCollector.__subclasses__()):
        collector.assign_section_numbers = assign_section_numbers
