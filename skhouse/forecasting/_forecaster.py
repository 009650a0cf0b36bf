"""Forecast many steps of many series at once."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, RegressorMixin, clone, is_classifier
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from skhouse._base import PlainEstimator, all_or_nothing, forget_fit
from skhouse._data import as_table, check_weights, read_series_target
from skhouse.forecasting import _forecaster_models as models
from skhouse.forecasting._forecaster_bands import bounds, calibrate
from skhouse.forecasting._forecaster_inputs import Inputs, fit_scaling, make_inputs, theta_forecast
from skhouse.forecasting._forecaster_samples import Sampler, in_blocks
from skhouse.series import Layout, Panel, Windows, check_count
from skhouse.transformers import LagWindower

_MAX_REGRESSOR_ROWS = 50_000
_MAX_CALIBRATION_ROWS = 10_000
_MANY_SERIES = 30


class Forecaster(RegressorMixin, MetaEstimatorMixin, PlainEstimator):
    """Predict the next `steps` values of one series or of thousands, with calibrated bands.

    Each window, and the values that follow it, lose that window's own level and are divided by its
    spread, so one model learns from series of any size. Every step is predicted directly: nothing
    is fed back. Pass the fitted model to `forecast` or `backtest`.

    Parameters
    ----------
    windower : LagWindower
        It names the time, the series, and the observed, known and static columns.
    regressor : estimator, optional
        By default the ready-made window network, averaged with the Theta method. Any other is
        cloned for each step, and gets scaled windows without NaN.
    steps : int
        How far to predict. A forecast may ask for fewer steps, but not for more.
    random_state : int or RandomState, optional
        For the network, the sample of origins, and a `regressor` that has no seed of its own.

    Attributes
    ----------
    windower_ : LagWindower
    network_ : dict
        The network's weights, if `regressor` is None.
    regressors_ : list of estimators
        Otherwise, the model of each step.
    theta_share_ : float
        The weight of the Theta method: 0.35, or less if it hurt at late origins. It is 0 for a
        `regressor` of your own.
    calibration_ : dict
        The errors at late origins, from which the bands are made.
    non_negative_ : bool
        Whether the target was never negative, so that no forecast or bound is either.
    n_features_in_, feature_names_in_
        Those of `windower_`.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import Ridge
    >>> from skhouse import LagWindower, forecast
    >>> X = pd.DataFrame({"load": [1, 5, 9] * 40}, index=pd.date_range("2024-01-01", periods=120))
    >>> model = Forecaster(LagWindower(6), Ridge(), steps=3).fit(X, X["load"])
    >>> forecast(model, X, steps=3)["predicted"].round().tolist()
    [1.0, 5.0, 9.0]
    """

    def __init__(
        self, windower: Any, regressor: Any = None, *, steps: int, random_state: Any = None
    ) -> None:
        self.windower = windower
        self.regressor = regressor
        self.steps = steps
        self.random_state = random_state

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the table X, of which y is an observed column. It may hold NaN.

        A first round of training does without the end of each series, and its errors there
        calibrate the bands. The second round uses everything. `sample_weight` is how much each row
        counts as a value to predict; a row of weight 0 is still seen in later rows' windows.
        """
        forget_fit(self)
        self._check_arguments(sample_weight)
        X = as_table(X)
        target, weights = _read_target(X, y, sample_weight)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        self.windower_ = clone(self.windower)
        panel = self.windower_.fit_panel(X, target, int(self.steps))
        _check_target_is_observed(panel.layout)
        self.non_negative_ = not (target < 0).any()
        sampler = Sampler(panel, weights, rng)
        self.scaling_ = fit_scaling(sampler.some_windows(), panel.layout)
        self._train(sampler, "early")
        late = sampler.draw("late", self.scaling_, _MAX_CALIBRATION_ROWS)
        inputs, self.theta_share_ = late.inputs, 0.0
        unseen = self._outputs(inputs)
        if self.regressor is None:
            blocks = [theta_forecast(w, panel.layout) for w in in_blocks(panel, late.origins)]
            theta = (np.concatenate(blocks) - inputs.level) / inputs.spread
            self.theta_share_ = models.theta_share(late, unseen[..., 0], theta)
            unseen[..., 0] += self.theta_share_ * (theta - unseen[..., 0])
        self._train(sampler, "all")
        # Of a few series the network learns the noise too, and its quantiles draw in unduly.
        later = self._outputs(inputs) if len(panel.names) < _MANY_SERIES else unseen
        self.calibration_ = calibrate(unseen, later, inputs.target, late.weights)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each row's forecast, from origins `steps` apart that start just before its series in X.

        So a scorer measures the whole horizon. Rows that nothing of their series comes before get
        the typical level of the training windows, since scorers take no NaN.
        """
        check_is_fitted(self)
        predicted = self._predict_rows(self.windower_.read(X, self.steps, check=True))
        return np.where(np.isnan(predicted), self.scaling_["level"], predicted)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Skill over the seasonal naive forecast: 1 less the ratio of the two RMSEs.

        Each series' two errors are first divided by their sum, so that all count equally. Rows
        without y, or with nothing before them to forecast from, are left out.
        """
        check_is_fitted(self)
        panel = self.windower_.read(X, self.steps, check=True)
        target, weights = _read_target(as_table(X), y, sample_weight)
        origins, which, step = panel.cover()
        naive = panel.seasonal_naive(origins)[which, step - 1]
        squares = (np.stack([self._predict_rows(panel), naive]) - target) ** 2
        if not (scored := ~np.isnan(squares).any(0)).any():
            raise ValueError(
                "score needs rows with a value of y and earlier values of their series, but X has "
                "none. Pass rows that follow the training data, or more than steps of each series."
            )
        squares = (squares if weights is None else squares * weights)[:, scored]
        errors = np.sqrt([np.bincount(panel.batch.rows.series[scored], row) for row in squares])
        own, naive = (errors / np.maximum(errors.sum(0), 1e-300)).sum(1)
        return float(1 - own / naive) if naive else float(not own)

    def predict_windows(
        self, windows: Windows, levels: Sequence[float] = ()
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What `forecast` and `backtest` call: the forecast from each of some windows.

        It has shape (n_windows, steps), and is NaN for a window without data. The lower and the
        upper bounds follow, with shape (n_levels, n_windows, steps).
        """
        check_is_fitted(self)
        inputs = make_inputs(windows, layout := self.windower_.layout(), self.scaling_)
        outputs, least = self._outputs(inputs), 0 if self.non_negative_ else -np.inf
        if self.theta_share_:
            theta = (theta_forecast(windows, layout) - inputs.level) / inputs.spread
            outputs[..., 0] += self.theta_share_ * (theta - outputs[..., 0])
        predicted, lower, upper = (
            np.maximum(inputs.level + inputs.spread * scaled, least)
            for scaled in (outputs[..., 0], *bounds(self.calibration_, outputs, levels))
        )
        return predicted, lower, upper

    @property
    def n_features_in_(self) -> int:
        return self.windower_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.windower_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_arguments(self, sample_weight: Any) -> None:
        check_count(self.steps, "steps")
        if not isinstance(self.windower, LagWindower):
            raise ValueError(
                f"windower must be a LagWindower, but got {self.windower!r}. Put any other step "
                "before the Forecaster in a pipeline."
            )
        if (regressor := self.regressor) is None:
            return
        if not (hasattr(regressor, "fit") and hasattr(regressor, "predict")) or (
            hasattr(regressor, "__sklearn_tags__") and is_classifier(regressor)
        ):
            raise ValueError(
                f"regressor must be a scikit-learn regressor, or None for the ready-made network, "
                f"but got {regressor!r}."
            )
        if sample_weight is not None and not has_fit_parameter(regressor, "sample_weight"):
            raise ValueError(
                f"sample_weight needs a regressor whose fit takes it, but got {regressor!r}. Use "
                "the regressor alone: the windows come scaled and without NaN."
            )

    def _train(self, sampler: Sampler, part: str) -> None:
        if self.regressor is None:
            n_updates, rate = models.schedule(sampler.n_origins, bool(sampler.panel.layout.known))
            sample = sampler.draw(part, self.scaling_, n_updates, models.BATCH_SIZE)
            start = getattr(self, "network_", None)
            self.network_ = models.fit_network(start, sample, n_updates, rate, sampler.rng)
        else:
            sample = sampler.draw(part, self.scaling_, _MAX_REGRESSOR_ROWS)
            seeds = None if self.random_state is None else sampler.rng
            self.regressors_ = models.fit_regressors(self.regressor, sample, seeds)

    def _outputs(self, inputs: Inputs) -> np.ndarray:
        if hasattr(self, "network_"):
            return models.predict_network(self.network_, inputs)
        return models.predict_regressors(self.regressors_, inputs)

    def _predict_rows(self, panel: Panel) -> np.ndarray:
        origins, which, step = panel.cover()
        blocks = [self.predict_windows(windows)[0] for windows in in_blocks(panel, origins)]
        return np.concatenate(blocks)[which, step - 1]


def _read_target(X: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray, np.ndarray | None]:
    if y is not None:
        check_consistent_length(X, y)
    target = read_series_target(y, len(X))
    return target, None if sample_weight is None else check_weights(sample_weight, len(X))


def _check_target_is_observed(layout: Layout) -> None:
    if layout.target is None:
        raise ValueError(
            "y must be one of the windower's observed columns, but it matches none. Put the series "
            "in X, and in columns= if you pass that, and fit with that column as y."
        )
    values, column = layout.target_evidence[layout.lagged[layout.target]]
    if not np.allclose(values, column, rtol=1e-6, atol=0):
        raise ValueError(
            f"y must be a column of X as it is, but it holds {values[-1]:.6g} where the column has "
            f"{column[-1]:.6g}. Each window is scaled here, so drop the target transformer, or "
            "transform the column of X too."
        )
