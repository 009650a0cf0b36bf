import numpy as np
import pandas as pd

from tests.test_examples import ROOT, run


def test_the_example_runs_on_a_file_of_the_users(tmp_path):
    names = ["year", "month", "city"]
    index = pd.MultiIndex.from_product([range(2010, 2020), range(1, 13), [*"abc"]], names=names)
    table = index.to_frame(index=False)
    table["sales"] = np.random.default_rng(0).poisson(50 + 5 * table["month"])
    table.to_csv(tmp_path / "own.csv", index=False)
    done = run(ROOT / "examples" / "retail_sales.py", "--data", "own.csv", folder=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "360 rows of 3 cities" in done.stdout
    assert (tmp_path / "figures" / "retail_forecast.png").exists()
