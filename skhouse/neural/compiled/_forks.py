"""TensorFlow's threads do not survive a fork, so in the child its work would wait for ever."""

import os
import threading

import psutil
from tensorflow.python.eager import context


def _has_started() -> bool:
    return getattr(context.context_safe(), "_initialized", False)


def _note_fork() -> None:
    global _is_forked
    _is_forked = _has_started()


# After a fork that came before this import, the sign is that only Python's threads are left.
_is_forked = _has_started() and psutil.Process().num_threads() <= threading.active_count()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def is_forked() -> bool:
    """Whether this process is a fork of one in which TensorFlow had run."""
    return _is_forked


def refuse_if_forked() -> None:
    if _is_forked:
        raise RuntimeError(
            "Keras cannot run in this process: it was forked from one that had already run "
            "TensorFlow, whose threads do not survive a fork. Start workers with the 'spawn' or "
            "'forkserver' method, or fit and load models only after the fork."
        )
