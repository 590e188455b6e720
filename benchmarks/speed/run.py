"""Time the library beside its peers: python benchmarks/speed/run.py [WORDS ...]

Runs each job whose "name rows" holds all the words, and prints a Markdown table. Set RSCRIPT if
Rscript is not on the path. Every file named *_jobs.py here lists its jobs in JOBS.
"""

import sys
from importlib import import_module
from pathlib import Path

import numpy as np
from harness import Job

COLUMNS = "job|rows|our time|our MB|fastest peer|its time|its MB|speed-up|target|difference"


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def result(job: Job) -> list[str]:
    data = job.data(np.random.default_rng(job.rows), job.rows)
    ours = job.ours.measure(data)
    cells = [job.name, f"{job.rows:,}", duration(ours.seconds), f"{ours.megabytes:.0f}"]
    if not job.peers:
        return cells + [""] * 6
    peers = {name: peer.measure(data) for name, peer in job.peers.items()}
    name, peer = min(peers.items(), key=lambda item: item[1].seconds)
    ratio = peer.seconds / ours.seconds
    difference = np.abs(ours.answer - peer.answer).max() / (np.ptp(peer.answer) or peer.answer[0])
    target = f"{job.target:g}×" + ("" if ratio >= job.target else " **missed**")
    theirs = [name, duration(peer.seconds), f"{peer.megabytes:.0f}"]
    return [*cells, *theirs, f"{ratio:.1f}×", target, f"{difference:.0e}"]


def main(words: list[str]) -> None:
    print(f"| {COLUMNS.replace('|', ' | ')} |\n{'|---' * 10}|")
    for path in sorted(Path(__file__).parent.glob("*_jobs.py")):
        for job in import_module(path.stem).JOBS:
            if all(word in f"{job.name} {job.rows}." for word in words):
                print(f"| {' | '.join(result(job))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
