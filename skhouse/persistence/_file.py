"""The saved file: a skops archive with one more entry, for the format version."""

import glob
import io
import os
import sys
import uuid
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import psutil
import skops.io
from skops.io.exceptions import UnsupportedTypeException, UntrustedTypesFoundException

from skhouse._base import FORMAT_VERSION
from skhouse._limits import require_memory
from skhouse.persistence import migrations
from skhouse.persistence._objects import without_pandas
from skhouse.persistence._schema import public_name, rewrite, with_public_name
from skhouse.persistence._trusted import TRUSTED, check_trees

_VERSION_ENTRY = "skhouse-format"


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator, pipeline, target transformer or search to one file.

    The file is a skops archive, with each network's weights as plain arrays. It replaces an
    earlier file only once it is complete. A saved `LagWindower` holds the last training rows of
    each series, and a saved `ANNRegressor` or `ANNClassifier` the names of the categories.

    Parameters
    ----------
    model : estimator
    path : str or path-like

    Examples
    --------
    >>> import tempfile, pathlib
    >>> from skhouse import TargetMinMaxScaler, load, save
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder) / "scaler.skhouse"
    ...     save(TargetMinMaxScaler().fit([10, 30]), path)
    ...     load(path).transform([20])
    array([0.5])
    """
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder {target.parent} does not exist. Create it first.")
    mode = target.stat().st_mode if target.exists() else None
    if mode is not None and not (mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(f"{target} is read-only. Make it writable, or choose another name.")
    content = _dump(model)
    for leftover in target.parent.glob(f".{glob.escape(target.name)}.*.partial"):
        writer = leftover.name.split(".")[-2].partition("-")[0]
        if writer.isdigit() and not psutil.pid_exists(int(writer)):
            leftover.unlink(missing_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}-{uuid.uuid4().hex}.partial")
    try:
        partial.touch(0o666 if mode is None else 0o600, exist_ok=False)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            partial.chmod(mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _dump(model: Any) -> bytes:
    """The archive, or a refusal now of what could not be loaded later."""
    mend = (
        "Use a list or an array for a pandas object, and define functions and classes by name at "
        "the top of a module. Or save the model with joblib.dump."
    )
    try:
        content = io.BytesIO(skops.io.dumps(without_pandas(model)))
    except (TypeError, RecursionError, UnsupportedTypeException) as error:
        raise ValueError(f"The model cannot be saved as plain data: {error}. {mend}") from error
    content = rewrite(content, with_public_name)
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr(_VERSION_ENTRY, str(FORMAT_VERSION))
    for name in set(skops.io.get_untrusted_types(data=content.getvalue())) - set(TRUSTED):
        module, _, attribute = name.rpartition(".")
        if not hasattr(sys.modules.get(module), attribute) or module.startswith("pandas"):
            raise ValueError(f"The model holds {name}, which could not be loaded again. {mend}")
    return content.getvalue()


def load(path: str | os.PathLike[str], *, trusted: Iterable[Any] = ()) -> Any:
    """Read a model that `save` wrote, in this release or any earlier one.

    Only a fixed list of types from skhouse, scikit-learn, NumPy, SciPy and Keras is accepted.

    Parameters
    ----------
    path : str or path-like
    trusted : iterable of str, class or function, default=()
        Further types that you vouch for, such as your own model-building function or layer.

    Returns
    -------
    estimator

    Raises
    ------
    ValueError
        If the file is damaged, is a pickle, is of a newer format, cannot fit in memory, or holds
        a type that is not trusted.
    """
    extra = [trusted] if isinstance(trusted, str) else trusted
    names = [t if isinstance(t, str) else public_name(t.__module__, t.__name__) for t in extra]
    names = [migrations.RENAMED.get(name, name) for name in names]
    with open(path, "rb") as file:
        is_old = _read_version(file, path) < FORMAT_VERSION
        try:
            content = migrations.migrate(file, names) if is_old else file
            model = skops.io.load(content, trusted=[*TRUSTED, *migrations.TRUSTED, *names])
            check_trees(model)
        except UntrustedTypesFoundException as error:
            raise ValueError(
                f"{path} was not loaded. {error} If you know these to be safe, pass them as "
                "load(path, trusted=[...])."
            ) from error
        except Exception as error:
            raise ValueError(f"{path} cannot be loaded: {type(error).__name__}: {error}") from error
    return model


def _read_version(file: IO[bytes], path: Any) -> int:
    try:
        with zipfile.ZipFile(file) as archive:
            n_bytes = sum(entry.file_size for entry in archive.infolist())
            version = archive.open(_VERSION_ENTRY).read(20).decode()
    except Exception as error:  # A damaged directory raises errors of many kinds.
        raise ValueError(
            f"{path} is not a whole file from skhouse.save: it is cut short, damaged, or of "
            "another kind, such as a pickle. Open a pickle with joblib.load, and only if you trust "
            "its source."
        ) from error
    require_memory(2 * n_bytes, f"Loading {path}", "Load it on a larger machine.")
    if version not in map(str, range(1, FORMAT_VERSION + 1)):
        raise ValueError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade skhouse to load the newer file."
        )
    return int(version)
