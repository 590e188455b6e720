"""Where the book, its exercises and their solutions are kept."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def bundle_root() -> Path:
    """The folder that holds book/, exercises/, solutions/, _config.yml and _toc.yml.

    That is the repository's root in a checkout, and a folder inside the package in a wheel.
    """
    bundled = PACKAGE / "_bundle"
    return bundled if bundled.is_dir() else PACKAGE.parent
