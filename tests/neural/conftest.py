import pytest

from skhouse.neural.compiled import _passes


@pytest.fixture
def always_xla(monkeypatch):
    """Short runs take the XLA loop too."""
    monkeypatch.setattr(_passes, "MIN_STEPS_FOR_LOOP", 0)
