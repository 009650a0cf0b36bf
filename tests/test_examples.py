"""The examples and the manual's code, run as a user would run them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from skhouse import datasets

ROOT = Path(__file__).parents[1]


def run(*arguments, folder):
    environment = os.environ | {"SKHOUSE_DATA": str(folder), "MPLBACKEND": "Agg"}
    options = {"capture_output": True, "text": True, "cwd": folder, "env": environment}
    return subprocess.run([sys.executable, *map(str, arguments)], **options)


@pytest.mark.parametrize(
    ("name", "table", "n_figures"),
    [
        ("house_prices", lambda: datasets.load_house_sales()[:250], 9),
        ("wine_quality", lambda: datasets.make_wine_quality(50, random_state=0), 6),
        (
            "appliance_energy",
            lambda: datasets.make_appliance_energy(random_state=0)[:1200].reset_index(),
            4,
        ),
    ],
)
def test_an_example_runs_on_a_file_of_the_users(name, table, n_figures, tmp_path):
    table().to_csv(tmp_path / "own.csv", index=False)
    script = ROOT / "examples" / f"{name}.py"
    done = run(script, "--data", "own.csv", "--output", "drawn", folder=tmp_path)
    assert done.returncode == 0, done.stderr
    assert set(re.findall(r"trainer_ is (\w+)", done.stdout)) == {"compiled"}
    assert "published recipe" in done.stdout
    assert "synthetic" not in done.stdout
    assert len(list((tmp_path / "drawn").glob("*.png"))) == n_figures


def test_without_the_file_an_example_says_synthetic_unless_it_was_named(tmp_path):
    code = (
        f"import sys; sys.path.insert(0, {str(ROOT / 'examples')!r}); from common import *;"
        "from skhouse.datasets import *; study = Study('');"
        "X, y = study.load('Wine', load_wine_quality, make_wine_quality);"
        "study.save('grades', ax := y.hist()); print(ax.figure.get_suptitle())"
    )
    first, label = run("-c", code, folder=tmp_path).stdout.splitlines()
    assert "synthetic" in first
    assert "synthetic" in label
    done = run("-c", code, "--data", "absent.csv", folder=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "absent.csv" in done.stderr


def code_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if code_of(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    """On small tables with the columns of the real ones, which also keeps it off the network."""
    houses = datasets.load_house_sales(return_X_y=True)
    wines = datasets.make_wine_quality(150, return_X_y=True, random_state=0)
    energy = datasets.make_appliance_energy(return_X_y=True, random_state=0)
    if page.name != "datasets.md":
        for name, (X, y) in {
            "house_sales": houses,
            "wine_quality": wines,
            "appliance_energy": energy,
        }.items():
            monkeypatch.setattr(datasets, f"load_{name}", lambda X=X, y=y, **_: (X[:150], y[:150]))
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    exec(compile(code_of(page), page.name, "exec"), names)
    assert any(getattr(value, "__module__", "").startswith("skhouse") for value in names.values())
