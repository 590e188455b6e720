"""The shipped tables and the seeded simulators."""

from flexreg_lab.datasets.river import simulate_river
from flexreg_lab.datasets.tables import list_datasets, load_dataset

__all__ = ["list_datasets", "load_dataset", "simulate_river"]
