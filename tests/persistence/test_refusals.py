import os
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import keras
import pandas as pd
import pytest
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

from skhouse import KerasRegressor, LagWindower, TargetMinMaxScaler, load, save
from tests.persistence.models import NUMBERS, WRAPPED

SCALER = TargetMinMaxScaler().fit([10, 30])


@pytest.fixture
def path(tmp_path):
    save(SCALER, tmp_path / "model")
    return tmp_path / "model"


class Touches:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)

    def __setstate__(self, state):
        os.mkdir(state["path"])


def test_a_pickle_is_refused_unrun(path):
    path.write_bytes(pickle.dumps(Touches(path.parent / "ran")))
    with pytest.raises(ValueError, match="such as a pickle"):
        load(path)
    assert not (path.parent / "ran").exists()


def test_an_untrusted_type_is_refused_unrun(path):
    save(FunctionTransformer(kw_args={"part": Touches(path.parent / "ran")}), path)
    with pytest.raises(ValueError, match="Touches"):
        load(path)
    assert not (path.parent / "ran").exists()


def test_code_in_a_network_is_untrusted(path):
    layers = [keras.Input((2,)), keras.layers.Lambda(lambda x: 2 * x), keras.layers.Dense(1)]
    model = KerasRegressor(keras.Sequential(layers), loss="mse", **WRAPPED)
    save(model.fit(NUMBERS, NUMBERS["load"]), path)
    with pytest.raises(ValueError, match="CodeInKerasConfig"):
        load(path)


def test_a_tree_that_points_outside_itself_is_refused(path):
    model = DecisionTreeRegressor(max_depth=2).fit(NUMBERS, NUMBERS["load"])
    model.tree_.children_left[0] = 10**6
    save(model, path)
    with pytest.raises(ValueError, match="point outside"):
        load(path)


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.99])
def test_a_file_that_is_cut_short_is_refused(path, share):
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(ValueError, match="cut short"):
        load(path)


def test_a_newer_format_is_refused(path):
    newer = path.with_name("newer")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(newer, "w") as new:
        for name in old.namelist():
            new.writestr(name, "99" if name == "skhouse-format" else old.read(name))
    with pytest.raises(ValueError, match=r"version 99.*Upgrade"):
        load(newer)


def test_what_could_not_be_loaded_is_not_saved(path):
    with pytest.raises(ValueError, match="lambda"):
        save(FunctionTransformer(lambda x: x), path)
    with pytest.raises(ValueError, match="Use a list or a string for a pandas object"):
        save(LagWindower(freq=pd.offsets.Hour()), path)
    assert load(path).transform([20]) == 0.5


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save(TargetMinMaxScaler().fit([0, 1]), path)
    assert load(path).transform([20]) == 0.5
    assert list(path.parent.iterdir()) == [path]


def test_a_killed_write_leaves_the_earlier_file(path):
    code = (
        "import os, sys, zipfile, skhouse; from skhouse.persistence import _file;"
        "content = _file._dump(skhouse.TargetMinMaxScaler().fit([0, 1]));"
        "_file._dump = lambda _: content; zipfile.ZipFile.writestr = lambda *_: os._exit(9);"
        "skhouse.save(None, sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    assert load(Path(path)).transform([20]) == 0.5
