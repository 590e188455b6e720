"""Marking one notebook, and a whole class of them."""
