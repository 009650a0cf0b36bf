import os
import pickle
import subprocess
import sys
import zipfile

import keras
import pandas as pd
import pytest
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

from skhouse import KerasRegressor, TargetMinMaxScaler, load, save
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
    with pytest.raises(ValueError, match="Use a list or an array for a pandas object"):
        save(FunctionTransformer(kw_args={"rates": pd.Series([1, 2])}), path)
    assert load(path).transform([20]) == 0.5


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(path, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save(TargetMinMaxScaler().fit([0, 1]), path)
    assert load(path).transform([20]) == 0.5
    assert list(path.parent.iterdir()) == [path]


def test_a_killed_write_leaves_the_earlier_file_and_a_private_part_until_the_next(path):
    path.chmod(0o600)
    code = (
        "import os, sys, skhouse; os.fsync = lambda _: os._exit(9);"
        "skhouse.save(skhouse.TargetMinMaxScaler().fit([0, 1]), sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    assert load(path).transform([20]) == 0.5
    assert [file.stat().st_mode & 0o777 for file in path.parent.iterdir()] == [0o600] * 2
    save(SCALER, path)
    assert list(path.parent.iterdir()) == [path]
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_read_only_file_is_not_replaced(path):
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        save(TargetMinMaxScaler().fit([0, 1]), path)
    assert load(path).transform([20]) == 0.5


def test_a_flipped_bit_in_the_directory_is_refused_or_harmless(path):
    content, n_refused = path.read_bytes(), 0
    for place in range(content.index(b"PK\x01\x02"), len(content)):
        for bit in (1, 32, 128):
            path.write_bytes(content[:place] + bytes([content[place] ^ bit]) + content[place + 1 :])
            try:
                assert load(path).transform([20]) == 0.5
            except ValueError:
                n_refused += 1
    assert n_refused > 100
