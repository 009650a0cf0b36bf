"""Seed the generators that Keras draws from, and leave them as they were."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from numbers import Integral
from typing import Any

import numpy as np
import tensorflow as tf
from keras.src.backend.common import global_state
from keras.src.random import seed_generator
from keras.src.random.seed_generator import GLOBAL_SEED_GENERATOR
from tensorflow.python.eager import context

from skhouse.neural.compiled._forks import refuse_if_forked

# The generators are process-wide, so only one thread at a time may build or trace a model.
_LOCK = threading.RLock()


def resolve_seed(random_state: object) -> int | None:
    """The integer that `random_state` stands for. A generator is read, not advanced."""
    if random_state is None:
        return None
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(deepcopy(random_state).bytes(4), "little") >> 1
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return int(random_state)
    raise ValueError(
        "random_state must be None, an integer from 0 to 2**32 - 1 or a NumPy generator; "
        f"got {random_state!r}."
    )


def _create_then_name(create: Any, **arguments: Any) -> Any:
    """TensorFlow makes a kernel for each new variable name and keeps it: 1 MB for a small model."""
    variable = create(**arguments | {"name": "variable/"})  # The slash drops the name scope.
    path = filter(None, (tf.get_current_name_scope(), arguments.get("name") or "Variable"))
    variable._handle_name = f"{'/'.join(path)}:0"
    return variable


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """A scope to build or trace in, with sole use of Keras's generators, seeded if asked."""
    refuse_if_forked()
    with _LOCK, tf.variable_creator_scope(_create_then_name):
        if seed is None:
            yield
            return
        # tf.random.set_seed would rewind the caller's stream and empty the kernel cache.
        eager = context.context()
        tensorflow_state = eager._seed, getattr(eager, "_rng", None)
        keras_state = global_state.get_global_attribute(GLOBAL_SEED_GENERATOR)
        keras_source = seed_generator.python_random
        try:
            eager._seed, eager._rng = seed, random.Random(seed)
            global_state.set_global_attribute(GLOBAL_SEED_GENERATOR, None)
            # Not Python's or NumPy's own generator, which other threads draw from at any time.
            seed_generator.python_random = random.Random(seed)
            yield
        finally:
            eager._seed, eager._rng = tensorflow_state
            global_state.set_global_attribute(GLOBAL_SEED_GENERATOR, keras_state)
            seed_generator.python_random = keras_source
