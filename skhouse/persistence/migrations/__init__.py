"""All that is known about earlier file formats.

Formats 1 and 2 name each class by its private module. Their nodes are renamed before skops reads
them, and each estimator's state goes through the `upgrade` of its module here.
"""

from skhouse.persistence.migrations._nodes import RENAMED, Upgraded, migrate

TRUSTED = [f"{__name__}.Upgraded"]

__all__ = ["RENAMED", "TRUSTED", "Upgraded", "migrate"]
