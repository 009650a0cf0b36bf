"""Locate the publishers' files, and download them on request."""

import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

import pooch

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class PublicFile:
    """A file under its publisher's name. `url` may be a zip archive that holds it."""

    name: str
    url: str
    sha256: str

    @property
    def zipped(self) -> bool:
        return self.url.endswith(".zip")

    def instructions(self, folder: Path) -> str:
        unpack = ", unpack it" if self.zipped else ""
        return f"Get {self.url}{unpack} and put {self.name} in {folder}"


_UCI_WINE = "https://archive.ics.uci.edu/ml/machine-learning-databases/wine-quality/"
WINE_FILES = (
    PublicFile(
        "winequality-red.csv",
        _UCI_WINE + "winequality-red.csv",
        "4a402cf041b025d4566d954c3b9ba8635a3a8a01e039005d97d6a710278cf05e",
    ),
    PublicFile(
        "winequality-white.csv",
        _UCI_WINE + "winequality-white.csv",
        "76c3f809815c17c07212622f776311faeb31e87610d52c26d87d6e361b169836",
    ),
)
ENERGY_FILES = (
    PublicFile(
        "energydata_complete.csv",
        "https://archive.ics.uci.edu/static/public/374/appliances+energy+prediction.zip",
        "2820bf712ad0275cb18b85a05250926100d8e65ebb9f4d2d016ca91ea152a25d",
    ),
)


def locate(files: tuple[PublicFile, ...], path: StrPath | None, *, download: bool) -> list[Path]:
    """Return the file at `path`, or `files` in the folder at `path` or in the data folder."""
    place = Path(_data_folder() if path is None else path).expanduser()
    if path is not None and not place.is_dir():
        if place.exists():
            return [place]
        raise FileNotFoundError(
            f"There is no file or folder at {place}. Correct the path, or leave it out and pass "
            f"download=True to fetch {' and '.join(file.url for file in files)}."
        )
    absent = [file for file in files if not (place / file.name).is_file()]
    if absent and not download:
        steps = ". ".join(file.instructions(place) for file in absent)
        raise FileNotFoundError(
            f"{place} has no {' or '.join(file.name for file in absent)}. {steps}, or pass "
            "download=True. For a copy elsewhere, pass its path or set SKHOUSE_DATA to its folder."
        )
    for file in absent:
        _download(file, place)
    return [place / file.name for file in files]


def _data_folder() -> StrPath:
    return os.environ.get("SKHOUSE_DATA") or pooch.os_cache("skhouse")


def _download(file: PublicFile, folder: Path) -> None:
    """Put the file in `folder` only once it is whole and its checksum is right."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        try:
            fetched = _fetch(file, Path(scratch))
        except (OSError, BadZipFile, KeyError) as error:
            raise OSError(
                f"Could not download {file.name} ({error}). {file.instructions(folder)}."
            ) from error
        # An archive may be packed anew, so the checksum is that of the file inside.
        if (received := pooch.file_hash(fetched)) != file.sha256:
            raise ValueError(
                f"{file.name} must have the SHA-256 {file.sha256}, but the download has "
                f"{received} and was discarded. Try again, or pass the path of a copy you trust."
            )
        fetched.replace(folder / file.name)


def _fetch(file: PublicFile, scratch: Path) -> Path:
    received = scratch / "download"
    pooch.HTTPDownloader()(file.url, received, None)
    if not file.zipped:
        return received
    with ZipFile(received) as archive:
        return Path(archive.extract(file.name, scratch))
