import io

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot as plt
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal

from skhouse import plotting

# As a formula this is a syntax error, and a legend would skip it for its underscore.
NAME = r"_cost $\nonsense{ to $"
TIMES = pd.date_range("2024-03-30", periods=12, freq="6h", tz="Europe/Paris", name="time")
SERIES = pd.Series(np.arange(12.0) ** 2, index=TIMES, name=NAME)
PAST = SERIES[:9]
AHEAD = pd.DataFrame({"predicted": SERIES, "lower": SERIES - 5, "upper": SERIES + 7})[9:]
BACKTEST = pd.DataFrame(
    {
        "actual": [0.0, 0, 0, 0],
        "predicted": [100.0, 1, 1, 7],
        "persistence": [np.nan, 2, 3, 3],
        "fold": 0,
        "step": [1, 1, 2, 2],
    },
    index=TIMES[[0, 1, 1, 2]],
)
ROWS = pd.DataFrame({NAME: [7.0, 9.0, None], "town": [NAME, "b", "c"], "n": [3, 2, 1]}, [5, 6, 7])
EXPLANATION = pd.DataFrame({NAME: [-30, 40, 0], "town": [50, 0, 1], "n": 2, "baseline": 100})
CALLS = {
    "plot_beeswarm": (EXPLANATION, ROWS),
    "plot_waterfall": (EXPLANATION,),
    "plot_class_counts": (pd.Series([NAME, "b"], name=NAME), ["b", "b"]),
    "plot_correlation": (SERIES.to_frame().assign(other=np.arange(12)),),
    "plot_error_by_step": (BACKTEST,),
    "plot_forecast": (PAST, AHEAD),
    "plot_loss": ({"loss": [2, 1]},),
    "plot_predictions": (SERIES, {NAME: SERIES + 1}, SERIES.shift()),
    "plot_split": (PAST, SERIES[9:]),
}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def times(line):
    return pd.DatetimeIndex(line.get_xdata()).tolist()


def panel(data):
    return pd.concat({NAME: data, "b": data + 100}, names=["site"])


@pytest.mark.parametrize("name", plotting.__all__)
def test_draws_on_the_given_axes_with_names_as_text(name):
    settings = dict(matplotlib.rcParams)
    figure, ax = plt.subplots(figsize=(4, 3))
    open_figures = plt.get_fignums()
    assert getattr(plotting, name)(*CALLS[name], ax=ax) is ax
    figure.savefig(io.BytesIO(), format="svg")
    assert plt.get_fignums() == open_figures
    assert dict(matplotlib.rcParams) == settings
    assert ax.get_title()
    if name not in ("plot_loss", "plot_error_by_step"):
        assert NAME in [text.get_text() for text in figure.findobj(Text)]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_correlation_of_the_numeric_columns(kind):
    columns = {"a": [1, 2, 3, None], "t": list("wxyz"), "b": [6, 4, 2, 9], "c": [1, 1, 1, 1]}
    ax = plotting.plot_correlation(kind(columns))
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b", "c"]
    assert_allclose(ax.images[0].get_array()[:2, :2], [[1, -1], [-1, 1]])
    assert [text.get_text() for text in ax.texts] == ["1.00", "-1.00", "-1.00", "1.00"]


@pytest.mark.parametrize(("last", "scale"), [(0.5, "linear"), (0.01, "log"), (0, "linear")])
def test_loss(last, scale):
    ax = plotting.plot_loss({"loss": [1, last], "val_loss": [2, 3], "mae": [9, 9]})
    assert_array_equal(ax.lines[1].get_xydata(), [[1, 2], [2, 3]])
    assert (legend(ax), ax.get_yscale()) == (["training", "validation"], scale)


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pl.Series])
def test_class_counts_include_classes_of_either_side(kind):
    ax = plotting.plot_class_counts(kind([3, 5, 5, 5]), kind([5, 5, 5, 9]))
    assert [list(bars.datavalues) for bars in ax.containers] == [[1, 3, 0], [0, 3, 1]]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["3", "5", "9"]
    assert "0.500" in ax.get_title()


@pytest.mark.parametrize(
    "convert",
    [pd.Series.to_frame, pd.Series.reset_index, lambda s: pl.from_pandas(s.reset_index())],
)
def test_split_finds_the_times(convert):
    train, test = plotting.plot_split(convert(PAST), convert(SERIES[9:])).lines
    assert times(train) + times(test) == TIMES.tolist()


def test_split_of_periods():
    months = SERIES.set_axis(pd.period_range("2020-01", periods=12, freq="M"))
    assert times(plotting.plot_split(months[:11], months[11:]).lines[1]) == [
        pd.Timestamp("2020-12")
    ]


def test_predictions_take_the_actual_times_unless_they_have_their_own():
    ax = plotting.plot_predictions(SERIES[::-1], {NAME: SERIES.to_numpy()[::-1], 2: SERIES[9:]})
    assert legend(ax) == ["actual", NAME, "2"]
    assert_array_equal(ax.lines[1].get_xydata(), ax.lines[0].get_xydata())
    assert times(ax.lines[2]) == TIMES[9:].tolist()


def test_a_legend_keeps_what_the_axes_showed():
    ax = plt.subplots()[1]
    ax.axhline(3, label="limit")
    assert legend(plotting.plot_predictions([1, 2], [2, 1], ax=ax)) == [
        "limit",
        "actual",
        "predicted",
    ]


@pytest.mark.parametrize("steps", [1, 3])
def test_forecast_band_spans_the_bounds(steps):
    ax = plotting.plot_forecast(PAST.to_frame().assign(other=1), AHEAD[:steps], column=NAME)
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == (AHEAD["lower"].iloc[0], AHEAD["upper"].iloc[steps - 1])
    assert_array_equal(ax.lines[0].get_ydata(), PAST)


def test_forecast_without_a_band_or_times():
    ax = plotting.plot_forecast(np.ones((4, 1)), pd.DataFrame({"predicted": [1, 2]}))
    assert legend(ax) == ["history", "forecast"]
    assert_array_equal(ax.lines[1].get_xdata(), [4, 5])


@pytest.mark.parametrize(
    ("history", "forecast"),
    [
        (panel(PAST), panel(AHEAD)),
        (panel(PAST).reset_index(), panel(AHEAD)),
        (panel(PAST).reset_index("site"), panel(AHEAD)),
        (panel(PAST).reset_index("time"), panel(AHEAD)),
        (pl.from_pandas(panel(PAST).reset_index()), pl.from_pandas(panel(AHEAD).reset_index())),
    ],
)
def test_forecast_of_a_panel(history, forecast):
    ax = plotting.plot_forecast(history, forecast)
    assert legend(ax) == [NAME, "b"]
    past, ahead = ax.lines[2:]
    assert_array_equal([*past.get_ydata(), *ahead.get_ydata()], SERIES + 100)
    assert times(past) + times(ahead) == TIMES.tolist()
    assert past.get_color() == ahead.get_color() != ax.lines[0].get_color()


@pytest.mark.parametrize("result", [BACKTEST, pl.from_pandas(BACKTEST.reset_index())])
def test_errors_are_taken_on_the_same_rows(result):
    model, persistence = plotting.plot_error_by_step(result).lines
    assert_allclose(model.get_xydata(), [[1, 1], [2, 5]])
    assert_allclose(persistence.get_xydata(), [[1, 2], [2, 3]])


def test_the_seasonal_naive_forecast_is_drawn_if_it_differs():
    result = BACKTEST.assign(origin=TIMES[0], seasonal_naive=[1, 4, 6, np.nan])
    ax = plotting.plot_error_by_step(result)
    assert legend(ax) == ["model", "persistence", "seasonal naive"]
    assert_allclose([line.get_ydata() for line in ax.lines], [[1, 1], [2, 3], [4, 6]])
    same = BACKTEST.assign(seasonal_naive=BACKTEST["persistence"])
    assert legend(plotting.plot_error_by_step(same)) == ["model", "persistence"]


def test_each_level_gets_a_band_and_a_series_may_have_no_forecast():
    bounds = {"lower_80": -1, "upper_80": 1, "lower_97.5": -3, "upper_97.5": 3}
    ahead = pd.DataFrame({"predicted": 0.0, **bounds}, TIMES[9:])
    ax = plotting.plot_forecast(PAST, ahead)
    assert legend(ax) == ["history", "forecast", "97.5% interval", "80% interval"]
    assert [band.get_paths()[0].vertices[:, 1].max() for band in ax.collections] == [3, 1]
    both = pd.concat({NAME: ahead, "b": ahead * np.nan}, names=["site"])
    assert legend(plotting.plot_forecast(panel(PAST), both)) == [NAME, "b"]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas])
def test_a_waterfall_runs_from_the_baseline_to_the_prediction(kind):
    ax = plotting.plot_waterfall(kind(EXPLANATION), kind(ROWS), max_columns=2)
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [(100, 50), (150, -28)]
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == [f"town = {NAME}", "2 other columns"]
    assert plotting.plot_waterfall(EXPLANATION.iloc[1], ROWS.iloc[1]).get_title().endswith("142")


def test_a_beeswarm_has_a_dot_for_each_cell_in_the_color_of_its_rank():
    dots = plotting.plot_beeswarm(EXPLANATION, ROWS).collections[0]
    assert_array_equal(dots.get_offsets()[:3], [[-30, 0], [50, 1], [2, 2]])
    shades = dots.get_array().filled(-1).reshape(3, 3)
    assert_array_equal(shades, [[0, -1, 1], [1, -1, 0.5], [-1, -1, 0]])


def test_a_beeswarm_colors_amounts_and_dates_in_text():
    rows = pd.DataFrame({"price": ["$1,200", "$950"], "day": ["12/31/2019", "01/31/2020"]})
    found = pd.DataFrame({"price": [2, -2], "day": [-1, 1], "baseline": 0})
    dots = plotting.plot_beeswarm(found, rows).collections[0]
    assert_array_equal(dots.get_array().filled(-1), [1, 0, 0, 1])


def test_the_model_is_drawn_without_a_value_to_repeat():
    model, _ = plotting.plot_error_by_step(BACKTEST[1:].assign(persistence=np.nan)).lines
    assert_allclose(model.get_ydata(), [1, 5])


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("plot_correlation", (pd.DataFrame({"a": ["x"]}),), "numeric columns"),
        ("plot_loss", ({"mae": [1]},), r"'loss'.*\['mae'\]"),
        ("plot_loss", ([1, 2],), "got a list"),
        ("plot_class_counts", ([1, 2], [1]), "inconsistent numbers"),
        ("plot_split", (AHEAD, AHEAD), "train must have rows and one numeric column"),
        ("plot_split", (PAST, [1, 2]), "dates, or neither"),
        ("plot_split", (panel(PAST), panel(PAST)), "one series"),
        ("plot_split", (pd.Series({"2024-01-01": 1}), PAST), "to_datetime"),
        ("plot_predictions", (SERIES, [1, 2]), "12 actual ones, got 2"),
        ("plot_forecast", (PAST, PAST), "result of skhouse.forecast"),
        ("plot_forecast", (AHEAD, AHEAD), "column="),
        ("plot_forecast", (panel(PAST)[:9], panel(AHEAD)), r"lacks \['b'\]"),
        ("plot_forecast", (PAST, pd.concat(dict.fromkeys(range(11), AHEAD))), "at most 10"),
        ("plot_waterfall", (ROWS,), "result of skhouse.explain"),
        ("plot_beeswarm", (EXPLANATION, ROWS[:2]), "that were explained"),
        ("plot_error_by_step", (AHEAD,), "result of skhouse.backtest"),
    ],
)
def test_refusals_leave_no_figure_open(name, arguments, message):
    before = plt.get_fignums()
    with pytest.raises(ValueError, match=message):
        getattr(plotting, name)(*arguments)
    assert plt.get_fignums() == before


def test_a_history_may_have_its_dates_as_text():
    history = pd.DataFrame({"day": ["2024-01-30", "2024-01-31"], "sales": [1, 2]})
    ahead = pd.DataFrame({"predicted": [3]}, pd.DatetimeIndex(["2024-02-01"], name="day"))
    drawn = plotting.plot_forecast(history, ahead).lines[0].get_xdata()
    assert pd.DatetimeIndex(drawn).day.tolist() == [30, 31]
