"""The shipped tables and the seeded simulators."""

from flexreg_lab.datasets.tables import list_datasets, load_dataset

__all__ = ["list_datasets", "load_dataset"]
