"""Keeping BLAS to one thread while it works on small matrices."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[Any]:
    """NumPy and SciPy each bring a pool of threads, and on small jobs the two pools fight."""
    return _controller().limit(limits=1, user_api="blas")
