"""Column work and the time axis."""

from skhouse.transformers._difference import DifferenceFeature
from skhouse.transformers._lag_windower import LagWindower
from skhouse.transformers._target_scaler import TargetMinMaxScaler

__all__ = ["DifferenceFeature", "LagWindower", "TargetMinMaxScaler"]
