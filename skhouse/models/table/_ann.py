"""Dense networks for raw tables."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from skhouse._base import all_or_nothing
from skhouse._data import (
    as_columns,
    check_same_scale,
    read_targets,
    warn_if_leaked,
)
from skhouse.models._estimator import rows_that_count
from skhouse.models._losses import check_loss
from skhouse.models._network import run_network
from skhouse.models.table._calibration import fit_sharpness
from skhouse.models.table._estimator import TableNetwork

# Categories are described by their mean of each target, or of this many of the commonest classes.
_MAX_CLASS_MEANS = 4


class ANNRegressor(RegressorMixin, TableNetwork):
    """A dense network that predicts numbers from a raw table, with no tuning.

    X may hold numbers, booleans, text, categories, dates and missing values. X and y are scaled
    inside. Several small networks train side by side, each with other rows held out, and their
    predictions are averaged at the epoch with the lowest held-out loss.

    Parameters
    ----------
    hidden_units : int or tuple of int, default=(64, 64, 64)
        The width of each hidden layer of each member.
    loss : {"squared_error", "absolute_error", "quantile"}, default="squared_error"
        Whether to predict the mean, the median or a quantile.
    quantile : float, default=0.5
        Which quantile, for ``loss="quantile"``.
    n_members : int or "auto", default="auto"
        How many networks to average; 8 by default. Fewer take less time, more are more accurate.
    epochs, batch_size : int or "auto", default="auto"
        By default they follow from the number of rows.
    learning_rate : float or "auto", default="auto"
        The peak of a schedule that warms up and then falls to zero.
    validation_fraction : float or "auto", default="auto"
        The share of rows, drawn at random, that each member holds out unless `X_val` is given; 0.1
        by default. Members hold out different rows, and at most 4,096 in all. With 0, or with under
        20 rows, none are held out and the last epoch is kept.
    random_state : int, RandomState or None, default=None
        An integer gives the same model in any process on one machine.
    verbose : bool or int, default=0
        Show a progress bar.

    Attributes
    ----------
    model_ : keras.Model
    history_ : dict of str to list of float
    wrapper_ : KerasRegressor
        The fitted wrapper that holds both.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if X had names.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from skhouse import ANNRegressor
    >>> X = pd.DataFrame({"area": np.arange(200.0), "town": ["Leeds", "York"] * 100})
    >>> y = 1000 * X["area"] + 50_000 * (X["town"] == "York")
    >>> ANNRegressor(random_state=0).fit(X, y).score(X, y) > 0.99
    True
    """

    def __init__(
        self,
        hidden_units: int | tuple[int, ...] = (64, 64, 64),
        *,
        loss: str = "squared_error",
        quantile: float = 0.5,
        n_members: int | str = "auto",
        epochs: int | str = "auto",
        batch_size: int | str = "auto",
        learning_rate: float | str = "auto",
        validation_fraction: float | str = "auto",
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.hidden_units = hidden_units
        self.loss = loss
        self.quantile = quantile
        self.n_members = n_members
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.verbose = verbose

    @all_or_nothing
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Train the network.

        Parameters
        ----------
        X : frame or array of shape (n_samples, n_features)
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight 0 has no effect on anything.
        X_val, y_val : optional
            Rows that choose the best epoch, in place of held-out ones.

        Returns
        -------
        self
        """
        rng = self._start_fit(y, X_val, y_val)
        loss = check_loss(self.loss, self.quantile)
        table, y, weights = self._read_training_rows(X, read_targets(y), sample_weight)
        warn_if_leaked(table, y)
        self.target_shape_, y = y.shape[1:], as_columns(y)
        self.target_centre_ = np.where(np.ptp(y, axis=0) > 0, y.mean(0), y[0])
        self.target_spread_ = (y - self.target_centre_).std(0)
        spread = np.where(self.target_spread_ > 0, self.target_spread_, 1)
        targets = (y - self.target_centre_) / spread
        if y_val is not None:
            y_val = as_columns(read_targets(y_val, "y_val"))
            check_same_scale(y, y_val, np.median(y, axis=0))
            y_val = (y_val - self.target_centre_) / spread
        self._fit_table((table, targets, weights), (X_val, y_val), targets, loss, rng)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict float64 values, in the units and the shape of y."""
        predicted = self._mean_outputs(X) * self.target_spread_ + self.target_centre_
        return predicted.reshape(-1, *self.target_shape_)


class ANNClassifier(ClassifierMixin, TableNetwork):
    """A dense network that predicts classes from a raw table, with calibrated probabilities.

    It reads X and trains as `ANNRegressor` does. The held-out rows also set a temperature for the
    probabilities.

    Parameters
    ----------
    hidden_units : int or tuple of int, default=(64, 64, 64)
        The width of each hidden layer of each member.
    class_weight : dict, "balanced" or None, default=None
        Weights for the classes, which multiply `sample_weight`. The probabilities are then those
        of the weighted classes.
    n_members, epochs, batch_size, learning_rate, validation_fraction, random_state, verbose
        As for `ANNRegressor`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,), or a list of them if y has several columns
    model_, history_, wrapper_, n_features_in_, feature_names_in_
        As for `ANNRegressor`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skhouse import ANNClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> ANNClassifier(random_state=0).fit(X, y).predict(X[[0, 60, 120]])
    array([0, 1, 2])
    """

    def __init__(
        self,
        hidden_units: int | tuple[int, ...] = (64, 64, 64),
        *,
        class_weight: Any = None,
        n_members: int | str = "auto",
        epochs: int | str = "auto",
        batch_size: int | str = "auto",
        learning_rate: float | str = "auto",
        validation_fraction: float | str = "auto",
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.hidden_units = hidden_units
        self.class_weight = class_weight
        self.n_members = n_members
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.verbose = verbose

    @all_or_nothing
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Train the network. The arguments are those of `ANNRegressor.fit`, with labels as y."""
        rng = self._start_fit(y, X_val, y_val)
        table, y, weights = self._read_training_rows(X, _read_labels(y, "y"), sample_weight)
        classes = [np.unique(column) for column in as_columns(y).T]
        self.classes_ = classes if len(classes) > 1 else classes[0]
        warn_if_leaked(table, y)
        if self.class_weight is not None:
            by_class = compute_sample_weight(self.class_weight, y)
            weights = by_class if weights is None else by_class * weights
            table, y, weights = rows_that_count(table, y, weights)
        labels = self._encode(y)
        if y_val is not None:
            y_val = self._encode(_read_labels(y_val, "y_val"))
        loss = {"kind": "log_loss", "n_classes": [len(known) for known in classes]}
        indicators = np.column_stack([_commonest(column) for column in labels.T])
        held_out = self._fit_table((table, labels, weights), (X_val, y_val), indicators, loss, rng)
        self.sharpness_ = np.ones(len(classes))
        if held_out is not None:
            for i, logits in enumerate(
                self._by_target(run_network(self.network_, held_out.encoded))
            ):
                true = held_out.targets[:, i]
                self.sharpness_[i] = fit_sharpness(logits, held_out.members, true, held_out.weights)
        return self

    def predict_proba(self, X: Any) -> Any:
        """Probabilities of shape (n_samples, n_classes); a list of them for several targets."""
        found = self._probabilities(X)
        return found if len(found) > 1 else found[0]

    def predict(self, X: Any) -> np.ndarray:
        """Predict the likeliest label of each row."""
        pairs = zip(self._probabilities(X), self._classes(), strict=True)
        found = [classes[probabilities.argmax(1)] for probabilities, classes in pairs]
        return np.column_stack(found) if len(found) > 1 else found[0]

    def _classes(self) -> list[np.ndarray]:
        return self.classes_ if isinstance(self.classes_, list) else [self.classes_]

    def _by_target(self, outputs: np.ndarray) -> list[np.ndarray]:
        return np.split(outputs, np.cumsum([len(known) for known in self._classes()])[:-1], -1)

    def _probabilities(self, X: Any) -> list[np.ndarray]:
        outputs = self._mean_outputs(X)
        pairs = zip(self._by_target(outputs), self.sharpness_, strict=True)
        return [softmax(logits * factor, axis=1) for logits, factor in pairs]

    def _encode(self, y: np.ndarray) -> np.ndarray:
        columns, classes = as_columns(y).T, self._classes()
        if len(columns) != len(classes):
            raise ValueError(f"y_val must have y's {len(classes)} columns; got {len(columns)}.")
        pairs = zip(columns, classes, strict=True)
        codes = np.column_stack([pd.Index(known).get_indexer(column) for column, known in pairs])
        if (codes < 0).any():
            unknown = as_columns(y)[codes < 0].tolist()[0]
            raise ValueError(f"y_val must hold only labels that y has; got {unknown!r}.")
        return codes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _read_labels(y: Any, name: str) -> np.ndarray:
    if np.asarray(pd.isna(np.asarray(y))).any():
        raise ValueError(f"{name} contains NaN or a missing label. Drop those rows.")
    labels = check_array(y, ensure_2d=False, dtype=None, input_name=name)
    if labels.dtype == object and not isinstance(labels.flat[0], str):
        labels = np.array(labels.tolist())  # Nullable integers and booleans arrive as objects.
    check_classification_targets(labels)
    return labels


def _commonest(codes: np.ndarray) -> np.ndarray:
    """Indicators of the commonest classes; the last class follows from the others."""
    order = np.argsort(-np.bincount(codes), kind="stable")
    return (codes[:, None] == order[: max(len(order) - 1, 1)][:_MAX_CLASS_MEANS]).astype(float)
