"""The per-epoch callbacks of the ready-made estimators."""

import math
import sys
from typing import Any

import keras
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
    """End on the weights with the lowest validation loss."""

    def on_train_begin(self, logs: Any = None) -> None:
        self._lowest, self._weights = math.inf, None

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if logs.get("val_loss", math.inf) < self._lowest:
            self._lowest, self._weights = logs["val_loss"], self.model.get_weights()

    def on_train_end(self, logs: Any = None) -> None:
        if self._weights is not None:
            self.model.set_weights(self._weights)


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
