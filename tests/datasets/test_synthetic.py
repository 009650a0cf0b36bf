import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from sklearn.linear_model import LinearRegression

from skhouse.datasets import (
    load_appliance_energy,
    load_wine_quality,
    make_appliance_energy,
    make_wine_quality,
)

generators = pytest.mark.parametrize("make", [make_wine_quality, make_appliance_energy])


@pytest.mark.parametrize(
    ("make", "load"),
    [(make_wine_quality, load_wine_quality), (make_appliance_energy, load_appliance_energy)],
)
def test_columns_types_and_index_are_the_real_ones(public_data, make, load):
    made, real = make(random_state=0), load(public_data / "case-studies")
    assert_series_equal(made.dtypes, real.dtypes)
    assert made.index.equals(real.index)
    assert (made.index.name, made.index.dtype) == (real.index.name, real.index.dtype)


@generators
def test_the_seed_decides_the_table(make):
    assert_frame_equal(make(50, random_state=1), make(50, random_state=1))
    assert not make(50, random_state=1).equals(make(50, random_state=2))


@generators
@pytest.mark.parametrize("n_samples", [1, 2, 77])
def test_any_size(make, n_samples):
    X, y = make(n_samples, return_X_y=True, random_state=0)
    assert len(X) == len(y) == n_samples
    assert X.notna().all(axis=None)


@generators
@pytest.mark.parametrize(("n_samples", "message"), [(0, "n_samples"), (10**13, "GB of memory")])
def test_impossible_sizes(make, n_samples, message):
    with pytest.raises(ValueError, match=message):
        make(n_samples)


def test_wine_has_the_traits_of_the_real_data():
    wines = make_wine_quality(random_state=0)
    total, free = wines["total sulfur dioxide"], wines["free sulfur dioxide"]
    assert (total > free).all()
    assert total.corr(free) > max(0.7, (total - free).corr(free) + 0.1)
    assert wines.duplicated().mean() == pytest.approx(0.18, abs=0.01)
    assert wines["quality"].mode().item() == 6
    X, y = wines.drop(columns=["type", "quality"]), wines["quality"]
    assert 0.25 < LinearRegression().fit(X, y).score(X, y) < 0.6


def test_energy_has_the_traits_of_the_real_data():
    X, y = make_appliance_energy(return_X_y=True, random_state=0)
    assert_frame_equal(X, y.to_frame("Appliances"))
    assert (y.index >= "2016-04-30 08:20").sum() == 3947
    assert 0.65 < y.autocorr() < 0.85
    by_hour = y.groupby(y.index.hour).mean()
    assert by_hour[18] > 2 * by_hour[3]
    assert y.min() > 0
    assert y.max() > 10 * y.median()
