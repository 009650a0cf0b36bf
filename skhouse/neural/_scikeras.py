"""Every override of a SciKeras private, and the reason for each."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral
from typing import Any, Self

import keras
import numpy as np
import pandas as pd
from scikeras._utils import route_params
from scikeras.utils import metric_name
from scikeras.utils.transformers import ClassifierLabelEncoder
from scikeras.wrappers import BaseWrapper
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils import _safe_indexing, check_array, check_consistent_length

from skhouse._base import FORMAT_VERSION, check_columns, forget_fit
from skhouse._data import as_table, check_finite, check_weights
from skhouse.neural._snapshot import freeze, thaw
from skhouse.neural._state import untrained_copy
from skhouse.neural.compiled import (
    is_forked,
    predict,
    refuse_if_forked,
    resolve_seed,
    seeded,
    train,
)


class CompiledWrapper(BaseWrapper):
    """SciKeras's base class, on the compiled trainer and predictor."""

    X_shape_: tuple[int, ...]

    def __sklearn_is_fitted__(self) -> bool:
        return self.initialized_

    def __getstate__(self) -> dict[str, Any]:
        """SciKeras pickles an archive, which loses the optimizer's state."""
        state = dict(super().__getstate__())
        if "history_" in state:
            state["history_"] = dict(state["history_"])
        # skops cannot hold a dtype that is not part of an array.
        state |= {name: state[name].str for name in ("X_dtype_", "y_dtype_") if name in state}
        return freeze(state) | {"format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {name: state[name] for name in state if name != "format_version"}
        # A pool waits for ever on a task that it cannot unpickle, so a fork is refused on use.
        if not is_forked():
            state = thaw(state)
        state |= {name: np.dtype(state[name]) for name in ("X_dtype_", "y_dtype_") if name in state}
        if "history_" in state:
            state["history_"] = defaultdict(list, state["history_"])
        super().__setstate__(state)

    def __sklearn_clone__(self) -> Self:
        """SciKeras's copy of a model or an optimizer loses some of its settings."""
        parameters, kinds = self.get_params(deep=False).items(), (keras.Layer, keras.Optimizer)
        networks = {name: value for name, value in parameters if isinstance(value, kinds)}
        cloned = super(CompiledWrapper, self._with(**freeze(networks))).__sklearn_clone__()
        vars(cloned).update(thaw(vars(cloned)))
        return cloned

    def _build_keras_model(self) -> keras.Model:
        """SciKeras's seeding changes the whole process for good, so it is switched off."""
        self._random_state = None
        self._seed = resolve_seed(self.random_state)
        with seeded(self._seed):
            return super()._build_keras_model()

    def _ensure_compiled_model(self) -> None:
        with seeded(None):
            super()._ensure_compiled_model()

    def _get_compile_kwargs(self) -> dict[str, Any]:
        """SciKeras trains the user's optimizer, which changes it and ties it to one model."""
        arguments = super()._get_compile_kwargs()
        optimizer = arguments["optimizer"]
        if optimizer is not None and any(optimizer is given for given in vars(self).values()):
            arguments["optimizer"] = untrained_copy(optimizer)
        return arguments

    def _check_model_compatibility(self, y: Any) -> None:
        """SciKeras counts the outputs also of a model that has none until it is called."""
        checked = self
        if not hasattr(self.model_, "outputs"):
            checked = self._with(n_outputs_expected_=None)
        super(CompiledWrapper, checked)._check_model_compatibility(y)

    def _with(self, **attributes: Any) -> Self:
        other: Any = object.__new__(type(self))
        vars(other).update(vars(self) | attributes)
        return other

    def _validate_data(
        self, X: Any = None, y: Any = None, reset: bool = False, y_numeric: bool = False
    ) -> tuple[Any, Any]:
        """SciKeras ignores column names, fixes the dtypes at fit, and copies X several times."""
        if X is not None:
            X = self._validate_features(X, reset)
        if y is not None:
            y = self._validate_target(y, reset, y_numeric)
            if X is not None:
                check_consistent_length(X, y)
        return X, y

    def _validate_target(self, y: Any, reset: bool, numeric: bool) -> np.ndarray:
        y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
        if numeric and y.dtype.kind in "OSU":
            y = y.astype(keras.backend.floatx())
        check_finite(y, "y")
        if reset:
            self.target_type_ = self._type_of_target(y)
            self.y_dtype_, self.y_ndim_ = y.dtype, y.ndim
        elif y.ndim != getattr(self, "y_ndim_", y.ndim):
            raise ValueError(
                f"y has {y.ndim} dimensions, but this {self.__name__} is expecting "
                f"{self.y_ndim_} dimensions in y."
            )
        return y

    def _validate_features(self, given: Any, reset: bool) -> Any:
        X = given = as_table(given, self) if _is_records(given) else given
        if type(X) is not np.ndarray or X.dtype.kind not in "biuf" or X.ndim < 2 or not X.size:
            X = _to_numbers(given, keep_precision=self._has_feature_encoder())
        if not reset and X.ndim != len(self.X_shape_):
            raise ValueError(
                f"X has {X.ndim} dimensions, but this {self.__name__} is expecting "
                f"{len(self.X_shape_)} dimensions in X."
            )
        if X.ndim == 2 or reset:
            check_columns(self, given if hasattr(given, "columns") else X, reset=reset)
        if reset:
            self.X_dtype_, self.X_shape_ = X.dtype, X.shape
        elif X.shape[1:] != tuple(self.X_shape_[1:]):
            raise ValueError(
                f"X has shape {X.shape[1:]}, but this {self.__name__} is expecting X of shape "
                f"{self.X_shape_[1:]}"
            )
        check_finite(X.data if sparse.issparse(X) else X, "X", getattr(given, "columns", None))
        return X

    def _has_feature_encoder(self) -> bool:
        return type(self).feature_encoder is not BaseWrapper.feature_encoder

    @staticmethod
    def _validate_sample_weight(X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Any]:
        """SciKeras accepts negative weights, and copies X even when no row is dropped."""
        if not np.asarray(sample_weight).any():
            raise ValueError("Some row must count, but only zeros were passed in sample_weight.")
        weights = check_weights(sample_weight, len(y)).astype(keras.backend.floatx())
        if weights.all():
            return X, y, weights
        rows = np.flatnonzero(weights)
        return _safe_indexing(X, rows), y[rows], weights[rows]

    def _fit(self, X: Any, y: Any, *args: Any, **kwargs: Any) -> None:
        """A fit that fails must leave no half-trained model, and bad input must lose no model."""
        refuse_if_forked()
        if y is None:
            raise ValueError(f"{self.__name__} requires y to be passed, but the target y is None.")
        goes_on = self.initialized_ and (self.warm_start or kwargs["warm_start"])
        try:
            if not goes_on:
                classes = getattr(self, "classes_", ...)
                forget_fit(self)  # Or the builder's meta would describe the last fit.
                if classes is not ...:
                    self.classes_ = classes
            super()._fit(X, y, *args, **kwargs)
        except BaseException:
            if not (goes_on and _is_finite(self.model_)):
                forget_fit(self)
            raise

    def _fit_keras_model(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        warm_start: bool,
        epochs: int,
        initial_epoch: int,
        **kwargs: Any,
    ) -> None:
        """Train through the compiled trainer."""
        if not any(keras.tree.flatten(self.model_.loss)):  # SciKeras raises, with its advice.
            super()._fit_keras_model(X, y, sample_weight, warm_start, epochs, initial_epoch)
        arguments = self._route("fit", self._fit_kwargs, X, kwargs)
        if not isinstance(epochs, Integral) or epochs < 0:
            raise ValueError(f"epochs must be an integer of at least 0; got {epochs!r}.")
        held_out = arguments.get("validation_data")
        if isinstance(held_out, tuple | list) and len(held_out) > 1:
            arguments["validation_data"] = self._read_validation_data(*held_out)
        arguments |= {
            "sample_weight": sample_weight,
            "epochs": int(initial_epoch + epochs),
            "initial_epoch": initial_epoch,
            "callbacks": self._fit_callbacks + list(kwargs.get("callbacks") or []),
        }
        outcome = train(self.model_, X, y, self._seed, **arguments)
        self.trainer_, self.trainer_reason_ = outcome.trainer, outcome.reason
        if not warm_start or not hasattr(self, "history_") or initial_epoch == 0:
            self.history_ = defaultdict(list)
        for key, values in outcome.history.items():
            if key != "loss" and not key.startswith("val_"):
                with suppress(ValueError):
                    key = metric_name(key)
            self.history_[key] += values
        callbacks = keras.tree.flatten(arguments["callbacks"])
        is_watched = any(isinstance(c, keras.callbacks.TerminateOnNaN) for c in callbacks)
        if not is_watched and not _is_finite(self.model_):
            raise ValueError(
                "Training diverged: the loss and the weights are no longer finite. "
                "Lower the learning rate, or scale X and y."
            )

    def _read_validation_data(self, X: Any, y: Any, *weights: Any) -> tuple[Any, ...]:
        """SciKeras passes it on unread, so its columns and labels can mean something else."""
        if hasattr(X, "columns") or _is_records(X):
            X = self._validate_features(X, reset=False)
        if hasattr(y, "shape") and len(y.shape) == 1 and self.y_ndim_ == 2:
            y = np.asarray(y)[:, None]
        if type(self.target_encoder_) is ClassifierLabelEncoder and (
            # Labels that the user has encoded for SciKeras pass as they are.
            self.target_type_ in ("binary", "multiclass")
            and np.shape(y)[1:] in [(), (1,)]
            and set(np.ravel(y).tolist()) <= set(self.classes_)
        ):
            y = self.target_encoder_.transform(np.asarray(y))
        return X, y, *weights

    def _predict_raw(self, X: Any, **kwargs: Any) -> Any:
        """Predict through the compiled predictor."""
        refuse_if_forked()
        if not self.initialized_:
            raise NotFittedError("Estimator needs to be fit before `predict` can be called")
        X = self._validate_features(X, reset=False)
        if self._has_feature_encoder():
            X = self.feature_encoder_.transform(X)
        arguments = self._route("predict", self._predict_kwargs, X, kwargs)
        arguments["callbacks"] = kwargs.get("callbacks", self._predict_callbacks)
        outputs = predict(self.model_, X, **arguments)
        if (
            isinstance(outputs, np.ndarray)
            and outputs.dtype.kind == "f"
            and np.isnan(outputs).any()
        ):
            raise ValueError(
                "The network predicts NaN: its training diverged, or X is far outside the "
                "range that it was trained on."
            )
        return outputs

    def _route(self, method: str, names: Any, X: Any, given: dict[str, Any]) -> dict[str, Any]:
        """The parameters that are meant for Keras's `method`, callbacks aside."""
        # get_params would also search each value for nested estimators, on every prediction.
        parameters = {name: getattr(self, name) for name in self._get_param_names()}
        routed = route_params(parameters, method, names, strict=method == "predict") | given
        for name in routed.keys() & {"batch_size", "validation_batch_size"}:
            if routed[name] == -1:
                routed[name] = keras.tree.flatten(X)[0].shape[0]
            elif routed[name] is not None and (
                not isinstance(routed[name], Integral) or routed[name] < 1
            ):
                raise ValueError(
                    f"{name} must be a positive integer, -1 or None; got {routed[name]!r}."
                )
        return {name: value for name, value in routed.items() if not name.startswith("callbacks")}


def _is_records(X: Any) -> bool:
    return isinstance(X, list | tuple) and bool(X) and isinstance(X[0], Mapping)


def _to_numbers(X: Any, keep_precision: bool) -> Any:
    """X as an array or a sparse matrix. Integers stay integers, since they may be indices."""
    floatx = keras.backend.floatx()
    if isinstance(X, pd.DataFrame) and X.size:
        kinds = {dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in set(X.dtypes)}
        if "f" in kinds and kinds <= set("biuf") and not keep_precision:
            # Keras would cast it anyway, and float64 on the way would triple the memory.
            with np.errstate(over="ignore"):
                return X.to_numpy(floatx)
    X = check_array(X, accept_sparse="csr", allow_nd=True, dtype=None, ensure_all_finite=False)
    return X.astype(floatx) if X.dtype.kind in "OSU" else X


def _is_finite(model: keras.Model) -> bool:
    return all(np.isfinite(weight.numpy()).all() for weight in model.trainable_weights)
