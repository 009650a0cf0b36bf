"""Save a fitted model to one file, and load it without running code from the file."""

from skhouse.persistence._file import load, save

__all__ = ["load", "save"]
