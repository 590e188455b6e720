"""Pairing targets with the points near them, a small block at a time."""

from collections.abc import Iterator

import numpy as np

from flexreg_lab.bases.band import Array, Index

BLOCK_PAIRS = 20_000  # small enough to stay in the processor's cache


def blocks(targets: Array, points: Array, reach: Array) -> Iterator[tuple[Index, Index]]:
    """Groups of targets, each with the points in a box that holds all within their `reach`.

    `reach` is a distance along each coordinate, for each target. Halving a group shrinks its box,
    so distant pairs are never formed.
    """
    reach = np.broadcast_to(reach, targets.shape)
    lows, highs = targets - reach, targets + reach
    pending = [(np.arange(targets.shape[1]), np.arange(points.shape[1]))] if targets.size else []
    while pending:
        group, near = pending.pop()
        for low, high, coordinate in zip(lows, highs, points, strict=True):
            values = coordinate[near]
            near = near[(values >= low[group].min()) & (values <= high[group].max())]
        if len(group) == 1 or len(group) * len(near) <= BLOCK_PAIRS:
            yield group, near
            continue
        places = targets[:, group]
        longest = np.argmax(np.ptp(places, axis=1) / reach[:, group[0]]) if len(places) > 1 else 0
        half = len(group) // 2
        group = group[np.argpartition(places[longest], half)]
        pending += [(group[:half], near), (group[half:], near)]


def within_reach(values: Array, centres: Array, reach: Array) -> Index:
    """The positions of the values that lie in any of the intervals centre ± reach."""
    order = np.argsort(centres - reach)
    starts, ends = (centres - reach)[order], np.maximum.accumulate((centres + reach)[order])
    # Most values usually lie in the longest stretch that no interval covers.
    after, before = np.append(-np.inf, ends), np.append(starts, np.inf)
    middle = np.searchsorted(starts, np.median(values[:: len(values) // 100 + 1]))
    others = np.flatnonzero((values <= after[middle]) | (values >= before[middle]))
    return others[values[others] <= after[np.searchsorted(starts, values[others], "right")]]


def distance_to_neighbour(targets: Array, points: Array, scale: Array, rank: int) -> Array:
    """How far each target is from its `rank`th nearest point, in units of `scale`."""
    rank = min(rank, points.shape[1])
    if len(points) == 1:
        return distance_in_sorted(targets[0], np.sort(points[0]), rank) / scale[0]
    from scipy.spatial import KDTree

    tree = KDTree(points.T / scale, balanced_tree=False, compact_nodes=False)
    return tree.query(targets.T / scale, [rank])[0][:, 0]


def distance_in_sorted(targets: Array, ordered: Array, rank: int) -> Array:
    """The nearest `rank` values form a run, which moves on as the target passes a midpoint."""
    first = np.searchsorted(ordered[:-rank] + ordered[rank:], 2 * targets)
    return np.maximum(targets - ordered[first], ordered[first + rank - 1] - targets)
