"""The saved file: a skops archive with one more entry, for the format version."""

import os
import sys
import uuid
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import skops.io
from skops.io.exceptions import UnsupportedTypeException, UntrustedTypesFoundException

from skhouse._limits import require_memory
from skhouse.persistence._trusted import TRUSTED, check_trees

# Version 1 lacks some fields of WindowEncoder, Members and MemberLoss, whose defaults stand in.
FORMAT_VERSION = 2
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
    content = _dump(model)
    partial = target.with_name(f".{target.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("x+b") as file:
            file.write(content)
            with zipfile.ZipFile(file, "a") as archive:
                archive.writestr(_VERSION_ENTRY, str(FORMAT_VERSION))
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _dump(model: Any) -> bytes:
    """The archive, or a refusal now of what could not be loaded later."""
    mend = (
        "Use a list or a string for a pandas object, and define functions and classes by name at "
        "the top of a module. Or save the model with joblib.dump."
    )
    try:
        content = skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    except (TypeError, RecursionError, UnsupportedTypeException) as error:
        raise ValueError(f"The model cannot be saved as plain data: {error}. {mend}") from error
    for name in set(skops.io.get_untrusted_types(data=content)) - set(TRUSTED):
        module, _, attribute = name.rpartition(".")
        if not hasattr(sys.modules.get(module), attribute) or module.startswith("pandas"):
            raise ValueError(f"The model holds {name}, which could not be loaded again. {mend}")
    return content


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
    _check_archive(Path(path))
    extra = [trusted] if isinstance(trusted, str) else trusted
    names = [t if isinstance(t, str) else f"{t.__module__}.{t.__name__}" for t in extra]
    try:
        model = skops.io.load(path, trusted=[*TRUSTED, *names])
        check_trees(model)
    except UntrustedTypesFoundException as error:
        raise ValueError(
            f"{path} was not loaded. {error} If you know these to be safe, pass them as "
            "load(path, trusted=[...])."
        ) from error
    except Exception as error:
        raise ValueError(f"{path} cannot be loaded: {type(error).__name__}: {error}") from error
    return model


def _check_archive(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            n_bytes = sum(entry.file_size for entry in archive.infolist())
            require_memory(2 * n_bytes, f"Loading {path}", "Load it on a larger machine.")
            version = archive.read(_VERSION_ENTRY).decode(errors="replace")
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(
            f"{path} is not a whole file from skhouse.save: it is cut short, or of another kind, "
            "such as a pickle. Open a pickle with joblib.load, and only if you trust its source."
        ) from error
    if version not in map(str, range(1, FORMAT_VERSION + 1)):
        raise ValueError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade skhouse to load the newer file."
        )
