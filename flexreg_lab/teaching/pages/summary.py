"""The figures in the class report."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from flexreg_lab.teaching.marks.rows import Mark, Row
from flexreg_lab.teaching.marks.tables import figure

MAX_BARS = 13


@dataclass(frozen=True)
class QuestionSummary:
    about: Mark
    counts: Counter[str]  # by status

    def share(self, status: str) -> float:
        return self.counts[status] / self.counts.total()


@dataclass(frozen=True)
class Summary:
    """One assignment. Only notebooks that were marked count towards its figures."""

    name: str
    rows: Sequence[Row]

    @property
    def marked(self) -> list[Row]:
        return [row for row in self.rows if row.status == "marked"]

    @property
    def max_score(self) -> float:
        return max(row.max_score for row in self.rows)

    @property
    def quartiles(self) -> list[float]:
        scores = [row.score for row in self.marked]
        return statistics.quantiles(scores, method="inclusive") if len(scores) > 1 else scores * 3

    @property
    def mean(self) -> float:
        return statistics.fmean(row.score for row in self.marked)

    @property
    def spread(self) -> list[tuple[str, int]]:
        """How many students fall in each band of whole marks."""
        top = math.floor(self.max_score)
        width = math.ceil((top + 1) / MAX_BARS)
        counts = Counter(int(min(max(row.score, 0), top) // width) for row in self.marked)
        bands: list[tuple[int, float]] = [(n, n + width - 1) for n in range(0, top + 1, width)]
        bands[-1] = (bands[-1][0], self.max_score)
        return [
            (figure(low) if low == high else f"{low}–{figure(high)}", counts[index])
            for index, (low, high) in enumerate(bands)
        ]

    @property
    def questions(self) -> list[QuestionSummary]:
        """The automatically marked questions, hardest first."""
        found: dict[str, QuestionSummary] = {}
        for mark in (mark for row in self.marked for mark in row.automatic):
            found.setdefault(mark.name, QuestionSummary(mark, Counter())).counts[mark.status] += 1
        return sorted(found.values(), key=lambda question: question.share("correct"))

    @property
    def mistakes(self) -> list[tuple[tuple[str, str], int]]:
        marks = (mark for row in self.marked for mark in row.automatic)
        return Counter((mark.name, mark.mistake) for mark in marks if mark.mistake).most_common(15)


def summarise(rows: Sequence[Row]) -> list[Summary]:
    names = sorted({row.assignment for row in rows if row.status == "marked"})
    return [Summary(name, [row for row in rows if row.assignment == name]) for name in names]
