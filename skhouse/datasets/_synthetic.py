"""Generated stand-ins for the data sets that do not come with the package."""

from numbers import Integral

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.utils import check_random_state, check_scalar

from skhouse._limits import require_memory
from skhouse.datasets._layouts import ENERGY, WINE, Layout
from skhouse.datasets._loaders import Data, energy_result, wine_result

Seed = int | np.random.RandomState | None

# The median for red, the median for white, the spread of the logarithm, and decimals.
_WINE_MEASUREMENTS = {
    "fixed acidity": (7.9, 6.8, 0.14, 1),
    "volatile acidity": (0.52, 0.26, 0.33, 2),
    "citric acid": (0.26, 0.32, 0.35, 2),
    "residual sugar": (2.2, 4.8, 0.65, 1),
    "chlorides": (0.079, 0.043, 0.3, 3),
    "free sulfur dioxide": (13, 33, 0.5, 0),
    "bound sulfur dioxide": (24, 98, 0.2, 0),
    "pH": (3.31, 3.18, 0.045, 2),
    "sulphates": (0.62, 0.47, 0.22, 2),
    "alcohol": (10.2, 10.4, 0.1, 1),
}
_RED_SHARE = 0.25
_REPEATED_SHARE = 0.18
# The share of wines at or below each grade from 3 to 8.
_GRADE_SHARES = (0.005, 0.04, 0.37, 0.8, 0.97, 0.999)

_FIRST_READING = "2016-01-11 17:00"
_STEPS_A_DAY = 144


def make_wine_quality(
    n_samples: int = 6497, return_X_y: bool = False, *, random_state: Seed = None
) -> Data:
    """Generate a synthetic table with the columns and types of :func:`load_wine_quality`.

    As in the real data, total sulfur dioxide contains free sulfur dioxide, the middle grades are
    by far the most common, and nearly a fifth of the rows repeat another. Scores on it say nothing
    about real wine.

    Parameters
    ----------
    n_samples : int, default=6497
        The number of rows.
    return_X_y : bool, default=False
        Return the features and the target instead of the whole table.
    random_state : int or RandomState, optional
        An integer gives the same table every time.

    Returns
    -------
    table : DataFrame of shape (n_samples, 13)
        Or, with `return_X_y`, the first twelve columns, and ``quality`` as a Series.

    Examples
    --------
    >>> from skhouse.datasets import make_wine_quality
    >>> X, y = make_wine_quality(500, return_X_y=True, random_state=0)
    >>> X.shape, bool((X["total sulfur dioxide"] > X["free sulfur dioxide"]).all())
    ((500, 12), True)
    """
    _check_size(n_samples, WINE)
    rng = check_random_state(random_state)
    n_repeats = int(n_samples * _REPEATED_SHARE)
    wines = _measure_wines(n_samples - n_repeats, rng)
    wines["quality"] = _grade_wines(wines, rng)
    rows = rng.permutation(np.r_[: len(wines), rng.randint(len(wines), size=n_repeats)])
    return wine_result(wines.loc[rows, list(WINE.columns)].reset_index(drop=True), return_X_y)


def make_appliance_energy(
    n_samples: int = 19735, return_X_y: bool = False, *, random_state: Seed = None
) -> Data:
    """Generate a synthetic table with the columns and types of :func:`load_appliance_energy`.

    Use is low at night and peaks in the evening, with bursts that fade over an hour. Readings are
    ten minutes apart from 2016-01-11 17:00, so the default size has the real file's dates. Scores
    on it say nothing about a real house.

    Parameters
    ----------
    n_samples : int, default=19735
        The number of rows.
    return_X_y : bool, default=False
        Return the features and the target instead of the whole table.
    random_state : int or RandomState, optional
        An integer gives the same table every time.

    Returns
    -------
    table : DataFrame of shape (n_samples, 28)
        Indexed by ``date``. Or, with `return_X_y`, ``Appliances`` as a one-column frame and again
        as a Series.

    Examples
    --------
    >>> from skhouse.datasets import make_appliance_energy
    >>> table = make_appliance_energy(random_state=0)
    >>> table.shape, str(table.index[-1])
    ((19735, 28), '2016-05-27 18:00:00')
    """
    _check_size(n_samples, ENERGY)
    rng = check_random_state(random_state)
    dates = pd.date_range(_FIRST_READING, periods=n_samples, freq="10min", name="date")
    hour = (dates.hour + dates.minute / 60).to_numpy()
    weather = _weather(hour, dates.day_of_year.to_numpy(), rng)
    noise = rng.uniform(0, 50, n_samples)
    columns = {
        **_energy_use(hour, dates.day_of_week.to_numpy() >= 5, rng),
        **_rooms(weather, rng),
        **weather,
        "rv1": noise,
        "rv2": noise,
    }
    return energy_result(pd.DataFrame(columns, index=dates).round(2), return_X_y)


def _check_size(n_samples: int, layout: Layout) -> None:
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    # The columns, the frame made from them and its rounded or shuffled copy are alive together.
    n_bytes = 3.0 * 8 * len(layout.columns) * n_samples
    require_memory(n_bytes, f"A table of {n_samples:,} rows", "Lower n_samples.")


def _measure_wines(n: int, rng: np.random.RandomState) -> pd.DataFrame:
    is_red = rng.uniform(size=n) < _RED_SHARE
    wines = pd.DataFrame(
        {
            name: (np.where(is_red, red, white) * rng.lognormal(0, spread, n)).round(decimals)
            for name, (red, white, spread, decimals) in _WINE_MEASUREMENTS.items()
        }
    )
    wines["total sulfur dioxide"] = wines["free sulfur dioxide"] + wines["bound sulfur dioxide"]
    dissolved = 0.0004 * wines["residual sugar"] + 0.0011 * wines["fixed acidity"]
    density = 0.9972 + dissolved - 0.0012 * wines["alcohol"] + rng.normal(0, 0.0006, n)
    return wines.assign(density=density.round(5), type=np.where(is_red, "red", "white"))


def _grade_wines(wines: pd.DataFrame, rng: np.random.RandomState) -> np.ndarray:
    taste = (
        0.6 * wines["alcohol"]
        - 1.1 * np.log(wines["volatile acidity"])
        + 0.9 * np.log(wines["sulphates"])
        - 0.4 * np.log((wines["free sulfur dioxide"] + 1) / 30) ** 2
        + 0.6 * (wines["type"] == "red")
        + rng.normal(0, 0.65, len(wines))
    )
    shares = (taste.rank() - 0.5) / len(wines)
    return 3 + np.searchsorted(_GRADE_SHARES, shares).astype("int64")


def _fade(impulses: np.ndarray, memory: float) -> np.ndarray:
    """Add to each impulse the share `memory` of the previous result."""
    return lfilter([1], [1, -memory], impulses)


def _drift(n: int, steps: float, rng: np.random.RandomState) -> np.ndarray:
    """Noise of unit variance that forgets its past over about `steps` steps."""
    memory = np.exp(-1 / steps)
    return _fade(rng.normal(0, np.sqrt(1 - memory**2), n), memory)


def _peak(hour: np.ndarray, at: float, hours: float) -> np.ndarray:
    return np.exp(-0.5 * (((hour - at + 12) % 24 - 12) / hours) ** 2)


def _energy_use(
    hour: np.ndarray, weekend: np.ndarray, rng: np.random.RandomState
) -> dict[str, np.ndarray]:
    n = len(hour)
    evening = _peak(hour, 18.5, 1.8)
    activity = 0.02 + evening + (0.5 + 0.3 * weekend) * _peak(hour, 11, 2.8)
    bursts = (rng.uniform(size=n) < 0.11 * activity) * rng.gamma(4, 60, n)
    steady = (48 + 45 * activity) * np.exp(0.12 * _drift(n, 36, rng))
    appliances = (steady + _fade(bursts, 0.72)) * rng.lognormal(0, 0.14, n)
    lights = np.maximum(16 * _peak(hour, 20.5, 2) + 8 * _drift(n, 6, rng) - 3, 0)
    # The meter counts in steps of 10 Wh.
    return {
        "Appliances": np.maximum(appliances.round(-1), 10).astype("int64"),
        "lights": lights.round(-1).astype("int64"),
    }


def _weather(
    hour: np.ndarray, day: np.ndarray, rng: np.random.RandomState
) -> dict[str, np.ndarray]:
    n = len(hour)
    afternoon = np.cos(2 * np.pi * (hour - 15) / 24)
    summer = np.cos(2 * np.pi * (day - 205) / 365)
    temperature = 10.5 + 7.5 * summer + 2.5 * afternoon + 3 * _drift(n, 3 * _STEPS_A_DAY, rng)
    humidity = np.clip(80 - 12 * afternoon + 10 * _drift(n, _STEPS_A_DAY, rng), 20, 100)
    return {
        "T_out": temperature,
        "Press_mm_hg": 755.5 + 7 * _drift(n, 4 * _STEPS_A_DAY, rng),
        "RH_out": humidity,
        "Windspeed": 3.5 * np.exp(0.5 * _drift(n, _STEPS_A_DAY, rng)),
        "Visibility": np.clip(38 + 12 * _drift(n, 24, rng), 1, 66),
        "Tdewpoint": temperature - (100 - humidity) / 5,
    }


def _rooms(weather: dict[str, np.ndarray], rng: np.random.RandomState) -> dict[str, np.ndarray]:
    n = len(weather["T_out"])
    columns = {}
    for room in range(1, 10):
        # The sixth sensor hangs outside the house.
        exposure = 1.0 if room == 6 else 0.25
        temperature = exposure * weather["T_out"] + (1 - exposure) * rng.uniform(23, 27)
        humidity = exposure * weather["RH_out"] + (1 - exposure) * rng.uniform(22, 32)
        columns[f"T{room}"] = temperature + 0.8 * _drift(n, _STEPS_A_DAY, rng)
        columns[f"RH_{room}"] = np.clip(humidity + 3 * _drift(n, _STEPS_A_DAY, rng), 1, 100)
    return columns
