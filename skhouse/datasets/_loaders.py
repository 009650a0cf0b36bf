"""The three public data sets."""

import re
import warnings
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from skhouse.datasets import _files
from skhouse.datasets._files import StrPath
from skhouse.datasets._layouts import ENERGY, HOUSE, WINE, WINE_COLORS
from skhouse.datasets._reader import read_table

Data: TypeAlias = pd.DataFrame | tuple[pd.DataFrame, pd.Series]

_HOUSE_SALES = Path(__file__).parent / "data" / "house_sales.csv.gz"


def load_house_sales(
    path: StrPath | None = None,
    return_X_y: bool = False,
    *,
    encoding: str = "utf-8",
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> Data:
    """Load 21,613 house sales in King County, Washington, from 2014 and 2015.

    The table comes with the package. It is King County's data, published on Kaggle by harlfoxem
    under CC0.

    Parameters
    ----------
    path : str or path-like, optional
        Your own copy, as CSV or ``.xlsx``, or a folder with ``kc_house_data.csv``. It may lack
        ``id`` and ``date``.
    return_X_y : bool, default=False
        Return the features and the target instead of the whole table.
    encoding : str, default="utf-8"
        The encoding of a CSV file.
    decimal : {".", ","}, optional
        The decimal mark. Needed only if every number in the file fits both.
    dayfirst : bool, optional
        Whether the day comes before the month. Needed only if every date fits both orders.

    Returns
    -------
    table : DataFrame of shape (21613, 21)
        Or, with `return_X_y`, the 18 columns other than ``id``, ``date`` and ``price``, and
        ``price`` in dollars as a Series.

    Raises
    ------
    FileNotFoundError
        If there is no file at `path`.
    ValueError
        If the file is damaged or ambiguous. The message names the column and the line.

    Examples
    --------
    >>> from skhouse.datasets import load_house_sales
    >>> X, y = load_house_sales(return_X_y=True)
    >>> X.shape, float(y.median())
    ((21613, 18), 450000.0)
    """
    file = _HOUSE_SALES if path is None else Path(path).expanduser()
    if file.is_dir():
        file /= "kc_house_data.csv"
    if not file.exists():
        raise FileNotFoundError(
            f"There is no file at {file}. Correct the path, or leave it out to load the house "
            "sales that come with skhouse."
        )
    table = read_table(file, HOUSE, encoding=encoding, decimal=decimal, dayfirst=dayfirst)
    table = table.reset_index(drop=True)
    if return_X_y:
        return table[HOUSE.required].drop(columns="price"), table["price"]
    return table


def load_wine_quality(
    path: StrPath | None = None,
    return_X_y: bool = False,
    *,
    download: bool = False,
    color: str | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
) -> Data:
    """Load laboratory measurements and tasters' grades for 6,497 Portuguese wines.

    The data is by Cortez, Cerdeira, Almeida, Matos and Reis (Decision Support Systems 47(4),
    2009), UCI data set 186, under CC BY 4.0. 1,177 rows repeat an earlier one, and are kept.

    Parameters
    ----------
    path : str or path-like, optional
        One CSV or ``.xlsx`` file, or a folder with ``winequality-red.csv`` and
        ``winequality-white.csv``. The default is the folder in the environment variable
        ``SKHOUSE_DATA``, or else the user's cache folder.
    return_X_y : bool, default=False
        Return the features and the target instead of the whole table.
    download : bool, default=False
        Download the files that the folder lacks. Nothing else uses the network.
    color : {"red", "white"}, optional
        The type of every wine in a file without a ``type`` or ``color`` column. By default it is
        the one of these words that is in the file's name. Failing that, ``type`` is left missing,
        with a warning.
    encoding : str, default="utf-8"
        The encoding of a CSV file.
    decimal : {".", ","}, optional
        The decimal mark. Needed only if every number in the file fits both.

    Returns
    -------
    table : DataFrame of shape (6497, 13)
        Eleven measurements, ``type`` (``"red"`` or ``"white"``) and ``quality``. Or, with
        `return_X_y`, the first twelve columns, and ``quality`` as a Series.

    Raises
    ------
    FileNotFoundError
        If a file is absent. The message says where to get it and where to put it.
    ValueError
        If a file is damaged or ambiguous, or a download has the wrong checksum.

    See Also
    --------
    make_wine_quality : A synthetic table with the same columns.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from skhouse.datasets import load_wine_quality, make_wine_quality
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "wines.csv")
    ...     make_wine_quality(50, random_state=0).to_csv(path, sep=";", decimal=",")
    ...     load_wine_quality(path).shape
    (50, 13)
    """
    if color not in (None, *WINE_COLORS):
        raise ValueError(f"color must be 'red', 'white' or None, got {color!r}.")
    files = _files.locate(_files.WINE_FILES, path, download=download)
    if color is not None and len(files) > 1:
        raise ValueError(
            f"color={color!r} describes one file, but path is a folder with both colors. "
            "Leave color out, or pass the path of one file."
        )
    tables = []
    for file in files:
        table = read_table(file, WINE, encoding=encoding, decimal=decimal)
        tables.append(table.assign(type=_wine_types(table, file, color))[list(WINE.columns)])
    return wine_result(pd.concat(tables, ignore_index=True), return_X_y)


def load_appliance_energy(
    path: StrPath | None = None,
    return_X_y: bool = False,
    *,
    download: bool = False,
    encoding: str = "utf-8",
    decimal: str | None = None,
    dayfirst: bool | None = None,
) -> Data:
    """Load 19,735 ten-minute readings of a house's energy use, indoor climate and weather.

    The data is by Candanedo, Feldheim and Deramaix (Energy and Buildings 140, 2017), UCI data set
    374, under CC BY 4.0.

    Parameters
    ----------
    path : str or path-like, optional
        One CSV or ``.xlsx`` file, which needs only ``date`` and ``Appliances``, or a folder with
        ``energydata_complete.csv``. The default is the folder in the environment variable
        ``SKHOUSE_DATA``, or else the user's cache folder.
    return_X_y : bool, default=False
        Return the features and the target instead of the whole table.
    download : bool, default=False
        Download the file if the folder lacks it. Nothing else uses the network.
    encoding : str, default="utf-8"
        The encoding of a CSV file.
    decimal : {".", ","}, optional
        The decimal mark. Needed only if every number in the file fits both.
    dayfirst : bool, optional
        Whether the day comes before the month. Needed only if every date fits both orders.

    Returns
    -------
    table : DataFrame of shape (19735, 28)
        Indexed by ``date``, oldest first. Or, with `return_X_y`, ``Appliances`` (in Wh) as a
        one-column frame and again as a Series: ``LagWindower`` takes the past from X.

    Raises
    ------
    FileNotFoundError
        If the file is absent. The message says where to get it and where to put it.
    ValueError
        If the file is damaged or ambiguous, or the download has the wrong checksum.

    See Also
    --------
    make_appliance_energy : A synthetic table with the same columns.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from skhouse.datasets import load_appliance_energy
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "meter.csv")
    ...     _ = path.write_text("Date;Appliances\\n13.01.2016 0:10;70\\n13.01.2016 0:00;40\\n")
    ...     load_appliance_energy(path)["Appliances"].tolist()
    [40, 70]
    """
    (file,) = _files.locate(_files.ENERGY_FILES, path, download=download)
    table = read_table(file, ENERGY, encoding=encoding, decimal=decimal, dayfirst=dayfirst)
    if (undated := table["date"].isna()).any():
        raise ValueError(
            f"Cannot read {file}. Every reading must have a 'date', but line {undated.idxmax()} "
            "has none. Fill it in, or delete that line."
        )
    return energy_result(table.set_index("date").sort_index(kind="stable"), return_X_y)


def wine_result(table: pd.DataFrame, return_X_y: bool) -> Data:
    return (table.drop(columns="quality"), table["quality"]) if return_X_y else table


def energy_result(table: pd.DataFrame, return_X_y: bool) -> Data:
    return (table[["Appliances"]], table["Appliances"].copy()) if return_X_y else table


def _wine_types(table: pd.DataFrame, file: Path, color: str | None) -> pd.Series | str | None:
    """Take the type from the file's column, else from `color`, else from the file's name."""
    if "type" in table:
        types = table["type"] if color is None else table["type"].where(pd.notna, color)
        if color is not None and (other := types != color).any():
            raise ValueError(
                f"color={color!r} must agree with {file}, but line {other.idxmax()} has "
                f"{types[other].iloc[0]!r}. Leave color out."
            )
        return types
    if color is not None:
        return color
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", file.name)}
    if len(named := words.intersection(WINE_COLORS)) == 1:
        return named.pop()
    warnings.warn(
        f"Neither a column of {file} nor its name says whether the wines are red or white, so "
        "'type' is missing. Pass color='red' or color='white', or add a 'type' column.",
        stacklevel=3,
    )
    return None
