"""Tracing, the compilation cache, and the loops that train and predict."""

from skhouse.neural.compiled._predictor import predict
from skhouse.neural.compiled._seeding import resolve_seed, seeded
from skhouse.neural.compiled._trainer import train

__all__ = ["predict", "resolve_seed", "seeded", "train"]
