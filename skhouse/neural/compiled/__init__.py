"""Tracing, the compilation cache, and the loops that train and predict."""

from skhouse.neural.compiled._forks import is_forked, refuse_if_forked
from skhouse.neural.compiled._predictor import predict
from skhouse.neural.compiled._seeding import resolve_seed, seeded
from skhouse.neural.compiled._trainer import train

__all__ = ["is_forked", "predict", "refuse_if_forked", "resolve_seed", "seeded", "train"]
