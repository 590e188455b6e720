"""The outcome of marking one notebook, as plain data that can be kept on disk."""

import json
from dataclasses import asdict, dataclass, field
from typing import Self


@dataclass
class Part:
    """One question's mark and reasons or, for a written question, the student's text."""

    name: str
    title: str
    points: float
    status: str  # "correct", "wrong", "unattempted" or "manual"
    marks: float = 0
    message: str = ""
    detail: str = ""
    mistake: str | None = None
    png: str = ""  # base64
    written: str = ""  # Markdown


@dataclass
class Work:
    """One of the student's cells, and what it showed."""

    number: int
    source: str
    title: str = ""  # of the question that it leads up to
    outputs: list[list[str]] = field(default_factory=list)  # kind, and text or base64


@dataclass
class Result:
    parts: list[Part]
    work: list[Work]
    notes: list[str]

    @property
    def score(self) -> float:
        return sum(part.marks for part in self.parts)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        data = json.loads(text)
        parts = [Part(**part) for part in data["parts"]]
        return cls(parts, [Work(**work) for work in data["work"]], data["notes"])
