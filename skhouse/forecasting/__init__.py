"""Forecasts and backtests for any model that has a `LagWindower` in it."""

from skhouse.forecasting._backtest import backtest
from skhouse.forecasting._forecast import forecast
from skhouse.forecasting._forecaster import Forecaster

__all__ = ["Forecaster", "backtest", "forecast"]
