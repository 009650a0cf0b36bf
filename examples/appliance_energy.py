"""Appliance energy: the published LSTM beside skhouse's, one step and one day ahead."""

from common import Study
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from skhouse import (
    Forecaster,
    KerasRegressor,
    LagWindower,
    LSTMRegressor,
    TargetMinMaxScaler,
    backtest,
    build_lstm,
    forecast,
    regression_report,
)  # fmt: skip
from skhouse.datasets import load_appliance_energy, make_appliance_energy
from skhouse.plotting import plot_error_by_step, plot_forecast, plot_predictions, plot_split

# After skhouse, which starts TensorFlow quietly.
from keras.callbacks import EarlyStopping  # isort: skip

DAY = 144  # Readings are ten minutes apart.

study = Study(__doc__)
X, y = study.load("Appliance energy", load_appliance_energy, make_appliance_energy)
X, y = X[y.notna()], y.dropna()
cut = int(0.8 * len(y))  # On the public data, 2016-04-30 08:20.
study.save("energy_split", plot_split(y[:cut], y[cut:]))

network = KerasRegressor(
    build_lstm, model__output_activation="sigmoid", loss="mse", optimizer="adam", epochs=50,
    batch_size=20, callbacks=[EarlyStopping("loss", patience=5)], random_state=0, verbose=0,
)  # fmt: skip
published = TransformedTargetRegressor(
    make_pipeline(LagWindower(18, fill=True), MinMaxScaler(), network),
    transformer=TargetMinMaxScaler(),
)
ours = make_pipeline(LagWindower(18, calendar=True), LSTMRegressor(random_state=0))
grid = {"lagwindower__n_lags": [6, 18]}
models = {
    "one step: published recipe": published,
    "one step: skhouse": ours,
    "one step: skhouse, searched": GridSearchCV(ours, grid, cv=TimeSeriesSplit(2)),
}

actual, last_value, predicted = y[cut:], y.shift()[cut:], {}
scores = {"one step: persistence": regression_report(actual, last_value, baseline=last_value)}
for name, model in models.items():
    with study.timing(name):
        predicted[name] = model.fit(X[:cut], y[:cut]).predict(X[cut:])
    scores[name] = regression_report(actual, predicted[name], baseline=last_value)
print(f"  trainer_ is {published.regressor_[-1].trainer_} and {ours[-1].trainer_}")
shown = {name: predicted[name][-2 * DAY :] for name in list(models)[:2]}
study.save("energy_one_step", plot_predictions(actual[-2 * DAY :], shown, last_value[-2 * DAY :]))

# A day ahead is a much harder task. A Forecaster predicts all its steps at once.
direct = Forecaster(LagWindower("auto", calendar=True), steps=DAY, random_state=0)
with study.timing("day ahead: skhouse"):
    days = backtest(direct, X, y, cv=[(range(cut), range(cut, len(y)))], stride=1)
    tomorrow = forecast(direct.fit(X, y), X, level=0.9)
for name, column in [
    ("day ahead: persistence", "persistence"),
    ("day ahead: skhouse", "predicted"),
]:
    scores[name] = regression_report(days["actual"], days[column], baseline=days["persistence"])
study.save("energy_error_by_step", plot_error_by_step(days))
study.save("energy_day_ahead", plot_forecast(y[-3 * DAY :], tomorrow))
study.report(scores)
