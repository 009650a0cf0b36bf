"""Forecasts and backtests for any model that has a `LagWindower` in it."""

from skhouse.forecasting._backtest import backtest
from skhouse.forecasting._forecast import forecast

__all__ = ["backtest", "forecast"]
