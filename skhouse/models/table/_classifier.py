"""A dense network that predicts classes from a raw table."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from skhouse._base import all_or_nothing
from skhouse._data import as_columns
from skhouse.models._network import run_network
from skhouse.models.table._calibration import fit_temperature
from skhouse.models.table._estimator import TableNetwork

# Categories are described by their share of this many of the commonest classes.
_MAX_CLASS_MEANS = 4


class ANNClassifier(ClassifierMixin, TableNetwork):
    """A dense network that predicts classes from a raw table, with calibrated probabilities.

    It reads X and trains as `ANNRegressor` does. The held-out rows also set a temperature for the
    probabilities.

    Parameters
    ----------
    hidden_units : int or tuple of int, default=(64, 64)
        The width of each hidden layer of each member.
    class_weight : dict, "balanced" or None, default=None
        Weights for the classes, which multiply `sample_weight`. The probabilities are then those
        of the weighted classes.
    categorical_features, n_members, epochs, batch_size, learning_rate
        As for `ANNRegressor`.
    validation_fraction, random_state, verbose
        As for `ANNRegressor`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,), or a list of them if y has several columns
    column_kinds_, feature_importances_, history_, trainer_, model_, wrapper_
        As for `ANNRegressor`.
    n_features_in_, feature_names_in_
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
        hidden_units: int | tuple[int, ...] = (64, 64),
        *,
        class_weight: Any = None,
        categorical_features: Any = "from_dtype",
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
        self.categorical_features = categorical_features
        self.n_members = n_members
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.verbose = verbose

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        groups: Any = None,
    ) -> Self:
        """Train the network. The arguments are those of `ANNRegressor.fit`, with labels as y."""
        rng = self._start_fit(y, X_val, y_val)
        rows = self._read_training_rows(X, _read_labels(y, "y"), sample_weight, groups)
        classes = [np.unique(column) for column in as_columns(rows.y).T]
        self.classes_ = classes if len(classes) > 1 else classes[0]
        if self.class_weight is not None:
            rows = rows.weighted(compute_sample_weight(self.class_weight, rows.y) * rows.weights)
        labels = self._encode(rows.y)
        are_flags = len(classes) > 1 and all(known.tolist() == [0, 1] for known in classes)
        self.is_one_hot_ = are_flags and bool((labels.sum(1) == 1).all())
        if y_val is not None:
            y_val = self._encode(_read_labels(y_val, "y_val"))
        loss = {"kind": "log_loss", "n_classes": [len(known) for known in classes]}
        indicators = np.column_stack([_commonest(column) for column in labels.T])
        held_out = self._fit_table(rows, labels, indicators, (X_val, y_val), loss, rng)
        self.temperature_ = np.ones(len(classes))
        if held_out is not None:
            for i, logits in enumerate(
                self._by_target(run_network(self.network_, held_out.encoded))
            ):
                true = held_out.targets[:, i]
                self.temperature_[i] = fit_temperature(
                    logits, held_out.members, true, held_out.weights
                )
        return self

    def predict_proba(self, X: Any) -> Any:
        """Probabilities of shape (n_samples, n_classes); a list of them for several targets."""
        found = self._probabilities(X)
        return found if len(found) > 1 else found[0]

    def predict(self, X: Any) -> np.ndarray:
        """Predict the likeliest label of each row."""
        found = self._probabilities(X)
        if self.is_one_hot_:
            likeliest = np.argmax([probabilities[:, 1] for probabilities in found], axis=0)
            codes = [(likeliest == i).astype(int) for i in range(len(found))]
        else:
            codes = [probabilities.argmax(1) for probabilities in found]
        labels = [known[code] for known, code in zip(self._classes(), codes, strict=True)]
        return np.column_stack(labels) if len(labels) > 1 else labels[0]

    def _classes(self) -> list[np.ndarray]:
        return self.classes_ if isinstance(self.classes_, list) else [self.classes_]

    def _by_target(self, outputs: np.ndarray) -> list[np.ndarray]:
        return np.split(outputs, np.cumsum([len(known) for known in self._classes()])[:-1], -1)

    def _probabilities(self, X: Any) -> list[np.ndarray]:
        outputs = self._outputs(self._encode_rows(X))
        pairs = zip(self._by_target(outputs), self.temperature_, strict=True)
        found = [softmax(logits / temperature, axis=1) for logits, temperature in pairs]
        if not self.is_one_hot_:
            return found
        shares = softmax(np.log(np.maximum([part[:, 1] for part in found], 1e-300)), axis=0)
        return [np.column_stack([1 - share, share]) for share in shares]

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
