"""Save a fitted model to one file, and load it without running code from the file."""

from skhouse.persistence._file import load, save
from skhouse.persistence._objects import PandasObject

__all__ = ["PandasObject", "load", "save"]
