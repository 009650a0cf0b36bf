import gc

import pytest

from skhouse.neural.compiled import _passes


@pytest.fixture(scope="session", autouse=True)
def _imports_are_not_garbage():
    """Tracing sets off many collections, and each would walk through all of TensorFlow."""
    gc.freeze()


@pytest.fixture
def always_xla(monkeypatch):
    """Short runs take the XLA loop too."""
    monkeypatch.setattr(_passes, "MIN_STEPS_FOR_LOOP", 0)
