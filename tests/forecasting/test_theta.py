import numpy as np
import pytest
from numpy.testing import assert_allclose

from skhouse.forecasting._theta import theta

NOISE = np.random.default_rng(0).normal(size=(200, 60))


def test_a_line_goes_on_at_half_its_slope():
    assert_allclose(theta(np.arange(10.0)[None], 1, 3), [[9.5, 10, 10.5]])


@pytest.mark.parametrize("level", [0, 10])
@pytest.mark.parametrize("season", [[1, -1], [1, 0, -3, 2], [1, 2, 0, -1, 3, -2, -3]])
@pytest.mark.parametrize("n_lags", [28, 30])
def test_a_season_is_repeated(level, season, n_lags):
    values = level + np.resize(season, n_lags + 9).astype(float)
    assert_allclose(theta(values[None, :n_lags], len(season), 9)[0], values[n_lags:], atol=1e-9)


def test_a_season_grows_with_a_positive_level():
    values = np.linspace(10, 100, 40) * np.resize([0.8, 1.2], 40)
    low, high = theta(values[None], 2, 2)[0]
    assert high / low == pytest.approx(1.5, rel=0.02)


def test_noise_is_averaged_and_shows_no_season():
    assert theta(NOISE, 12, 12).std() < 0.35


def test_a_walk_stays_near_its_last_value():
    walks = NOISE.cumsum(1)
    assert np.abs(theta(walks, 1, 1)[:, 0] - walks[:, -1]).mean() < 0.15


def test_values_before_a_series_starts_change_nothing():
    padded = np.hstack([np.full((200, 7), np.nan), NOISE])
    assert_allclose(theta(padded, 4, 5), theta(NOISE, 4, 5), atol=1e-9)


def test_one_value_and_zeros_are_repeated():
    windows = np.array([[np.nan] * 9 + [4], [0] * 10, [np.nan] * 4 + [-2] + [np.nan] * 5])
    assert_allclose(theta(windows, 2, 2), [[4, 4], [0, 0], [-2, -2]])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_does_not_matter(unit):
    assert_allclose(theta(unit * NOISE, 4, 5) / unit, theta(NOISE, 4, 5), atol=1e-9)
