"""All that is known about earlier file formats.

Formats 1 and 2 name each class by its private module. Their nodes are renamed before skops reads
them, and each estimator's state goes through the `upgrade` of its module here. A migrated
`LSTMRegressor` names this package for its `network` and `predict_rows`.
"""

from skhouse.persistence.migrations._nodes import RENAMED, Upgraded, migrate
from skhouse.persistence.migrations._window_model_prediction import network, predict_rows

TRUSTED = [f"{__name__}.Upgraded"]

__all__ = ["RENAMED", "TRUSTED", "Upgraded", "migrate", "network", "predict_rows"]
