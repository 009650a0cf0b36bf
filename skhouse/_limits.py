"""Refuse work that cannot fit in memory, before any of it is allocated."""

from contextlib import suppress
from pathlib import Path

import psutil

# Asking the system costs more than a one-row prediction, and requests this small always fit.
_ALWAYS_FITS = 32 * 2**20
_CONTAINER_CAPS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def free_memory() -> int:
    """Bytes that this process may still take, under the machine's and any imposed cap."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    if hasattr(process, "rlimit"):
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (cap := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                room.append(cap - taken)
    for path in _CONTAINER_CAPS:
        with suppress(OSError, ValueError):  # No container, or one whose cap is "max".
            room.append(int(Path(path).read_text()) - used.rss)
    return max(min(room), 0)


def require_memory(n_bytes: float, what: str, fix: str) -> None:
    """Raise ``ValueError`` if `what` needs more memory than is free; `fix` says how to mend it."""
    if n_bytes > _ALWAYS_FITS and n_bytes > (free := free_memory()):
        raise ValueError(
            f"{what} needs {n_bytes / 1e9:,.2f} GB of memory, and {free / 1e9:,.2f} GB is free. "
            f"{fix}"
        )


def require_room_to_train(n_weights: int) -> None:
    """Refuse a network whose weights, gradients, optimizer moments and their copies cannot fit."""
    what = f"Training a network of {n_weights:,} weights"
    require_memory(32 * n_weights, what, "Use fewer units or members.")
