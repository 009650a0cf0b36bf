"""Finding and downloading files, against a server on loopback."""

import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from pandas.testing import assert_frame_equal

from skhouse.datasets import (
    _files,
    load_appliance_energy,
    load_house_sales,
    load_wine_quality,
    make_appliance_energy,
    make_wine_quality,
)

WINES = make_wine_quality(30, random_state=0).sort_values("type", ignore_index=True)
ENERGY = make_appliance_energy(30, random_state=0)


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(name, content)
    return packed.getvalue()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SKHOUSE_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def site(monkeypatch):
    """Stand in for the publisher, with generated files under the real names."""
    site = SimpleNamespace(pages={}, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            page = site.pages.get(self.path)
            self.send_response(404 if page is None else 200)
            self.end_headers()
            self.wfile.write(page or b"")

        def log_message(self, *_):
            site.requests.append(self.path)

    def publish(name, text, page):
        content = text.encode()
        site.pages[page] = zipped(name, content) if page.endswith(".zip") else content
        url = f"http://127.0.0.1:{server.server_port}{page}"
        return _files.PublicFile(name, url, hashlib.sha256(content).hexdigest())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        wines = tuple(
            publish(f"winequality-{color}.csv", rows.drop(columns="type").to_csv(), f"/{color}.csv")
            for color, rows in WINES.groupby("type")
        )
        energy = (publish("energydata_complete.csv", ENERGY.to_csv(), "/energy.zip"),)
        monkeypatch.setattr(_files, "WINE_FILES", wines)
        monkeypatch.setattr(_files, "ENERGY_FILES", energy)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield site
        server.shutdown()
        thread.join()


def test_only_absent_files_are_downloaded(site, folder, capfd):
    assert_frame_equal(load_wine_quality(download=True), WINES)
    (folder / "winequality-white.csv").unlink()
    assert_frame_equal(load_wine_quality(download=True), WINES)
    assert_frame_equal(load_wine_quality(), WINES)
    assert site.requests == ["/red.csv", "/white.csv", "/white.csv"]
    assert capfd.readouterr() == ("", "")


def test_an_archive_leaves_only_its_file(site, folder):
    assert_frame_equal(load_appliance_energy(download=True), ENERGY, check_freq=False)
    assert [path.name for path in folder.iterdir()] == ["energydata_complete.csv"]


@pytest.mark.parametrize(
    ("page", "error", "message"),
    [
        (zipped("energydata_complete.csv", "changed"), ValueError, "SHA-256"),
        (zipped("other.csv", ""), OSError, "Could not download"),
        (b"<html>Sign in</html>", OSError, "Could not download"),
        (None, OSError, r"404.*unpack it and put energydata_complete\.csv in"),
    ],
    ids=["changed", "other file", "no archive", "gone"],
)
def test_a_bad_download_leaves_nothing(site, folder, page, error, message):
    site.pages["/energy.zip"] = page
    with pytest.raises(error, match=message):
        load_appliance_energy(download=True)
    assert not list(folder.iterdir())


@pytest.mark.parametrize("load", [load_wine_quality, load_appliance_energy])
def test_nothing_is_downloaded_unasked(site, folder, load):
    with pytest.raises(FileNotFoundError, match=r"Get http.*download=True.*SKHOUSE_DATA") as error:
        load()
    assert str(folder) in str(error.value)
    assert not site.requests
    assert not folder.exists()


def test_the_default_folder_is_the_users_cache(site, tmp_path, monkeypatch):
    monkeypatch.delenv("SKHOUSE_DATA")
    monkeypatch.setattr(_files.pooch, "os_cache", lambda name: tmp_path / name)
    load_appliance_energy(download=True)
    assert (tmp_path / "skhouse" / "energydata_complete.csv").is_file()


@pytest.mark.parametrize("load", [load_house_sales, load_wine_quality, load_appliance_energy])
def test_a_wrong_path_is_named(tmp_path, load):
    with pytest.raises(FileNotFoundError, match=r"typo\.csv"):
        load(tmp_path / "typo.csv")


def test_one_color_cannot_describe_a_folder(site):
    with pytest.raises(ValueError, match="both colors"):
        load_wine_quality(download=True, color="red")
