"""What one submission may use. Each limit is far above what an honest notebook needs."""

from dataclasses import dataclass
from typing import Self

MB = 2**20


@dataclass(frozen=True)
class Limits:
    # Time spent queuing for a processor is not counted, so a busy machine gives the same marks.
    cell_seconds: float = 30
    notebook_seconds: float = 300
    restarts: int = 5
    memory_bytes: int = 2048 * MB
    threads: int = 64
    scratch_bytes: int = 200 * MB
    scratch_files: int = 500
    cell_text_characters: int = 10_000
    output_bytes: int = 20 * MB
    answer_bytes: int = 32 * MB
    notebook_bytes: int = 50 * MB
    attempts: int = 5  # notebooks run for one student and assignment
    student_archive_bytes: int = 200 * MB
    archive_bytes: int = 5000 * MB
    archive_members: int = 50_000

    @classmethod
    def of(cls, cell_seconds: float, megabytes: int) -> Self:
        """The two limits that an instructor sets, and the notebook's time in proportion."""
        return cls(cell_seconds, 10 * cell_seconds, memory_bytes=megabytes * MB)
