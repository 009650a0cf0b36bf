"""The per-epoch callbacks of the ready-made estimators."""

import math
import sys
from typing import Any

import keras
import numpy as np
from tqdm import tqdm

# The targets are standardised, so a loss like this is no slow start.
_HOPELESS_LOSS = 1e6
_SECONDS_BETWEEN_LOG_LINES = 30


class RaiseOnDivergence(keras.callbacks.Callback):
    """Raise when the loss is hopeless."""

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if not logs["loss"] < _HOPELESS_LOSS or not math.isfinite(logs.get("val_loss", 0)):
            raise ValueError(
                f"Training diverged in epoch {epoch + 1}: the loss must stay finite and near 1, "
                f"but is {logs['loss']:.3g}. Lower learning_rate."
            )


class KeepBestEpoch(keras.callbacks.Callback):
    """End on the weights with the lowest validation loss, `patience` epochs after those at most.

    With `average`, end on the mean of the weights from that epoch to twice as late. That suits the
    loss of single members, which is lowest well before their ensemble's.
    """

    def __init__(self, average: bool = False, patience: float = math.inf) -> None:
        super().__init__()
        self.average, self.patience = average, patience

    def on_train_begin(self, logs: Any = None) -> None:
        self._lowest, self._last, self._count = math.inf, math.inf, 0
        self._sums: list[np.ndarray] = []

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if logs.get("val_loss", math.inf) < self._lowest:
            self._lowest, self._count, self._sums = logs["val_loss"], 1, self.model.get_weights()
            self._last = 2 * epoch + 1 if self.average else epoch
        elif self._sums and epoch <= self._last:
            self._count += 1
            self._sums = list(map(np.add, self._sums, self.model.get_weights()))
        self.model.stop_training |= epoch >= self._last + self.patience

    def on_train_end(self, logs: Any = None) -> None:
        if self._sums:
            self.model.set_weights([total / self._count for total in self._sums])


class ProgressBar(keras.callbacks.Callback):
    """One bar for a whole fit, on standard error. It is redrawn rarely where that is a file."""

    def __init__(self, title: str, n_epochs: int) -> None:
        super().__init__()
        is_live = sys.stderr.isatty() or "ipykernel" in sys.modules
        interval = 0.1 if is_live else _SECONDS_BETWEEN_LOG_LINES
        self.bar = tqdm(
            desc=title, total=n_epochs, unit="epoch", mininterval=interval, maxinterval=math.inf
        )

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.bar.set_postfix(logs, refresh=False)
        self.bar.update()
