"""What the three examples share: their arguments, timing, and the saving of figures."""

import argparse
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter

import matplotlib.pyplot as plt
import pandas as pd


class Study:
    """One run of an example."""

    def __init__(self, description):
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--data", metavar="PATH", help="your own copy of the data")
        parser.add_argument("--download", action="store_true", help="fetch the public data")
        parser.add_argument("--output", metavar="DIR", type=Path, default=Path("figures"))
        self.parser, self.arguments = parser, parser.parse_args()
        self.is_synthetic, self.seconds = False, {}
        plt.switch_backend("Agg")
        plt.rcParams["figure.constrained_layout.use"] = True

    def load(self, title, loader, generator=None):
        """X and y from --data, else from the usual place, else from the generator."""
        options = {"download": self.arguments.download} if generator else {}
        try:
            X, y = loader(self.arguments.data, return_X_y=True, **options)
        except (OSError, ValueError) as error:
            was_asked_for = self.arguments.data or self.arguments.download
            if was_asked_for or not (generator and isinstance(error, FileNotFoundError)):
                self.parser.exit(1, f"{error}\n")
            X, y = generator(return_X_y=True, random_state=0)
            self.is_synthetic = True
        source = (
            "synthetic rows (--download fetches the real ones)" if self.is_synthetic else "rows"
        )
        print(f"{title}: {len(X):,} {source}", flush=True)
        return X, y

    @contextmanager
    def timing(self, name):
        print(f"  {name} ...", end=" ", flush=True)
        start = perf_counter()
        yield
        self.seconds[name] = perf_counter() - start
        print(f"{self.seconds[name]:.1f} s", flush=True)

    def save(self, name, ax):
        if self.is_synthetic:
            ax.figure.suptitle("synthetic data", color="firebrick")
        self.arguments.output.mkdir(parents=True, exist_ok=True)
        ax.figure.savefig(self.arguments.output / f"{name}.png", dpi=110)
        plt.close(ax.figure)

    def report(self, scores):
        table = pd.DataFrame(scores).T.map(lambda x: f"{x:,.{0 if abs(x) > 999 else 3}f}")
        table["seconds"] = pd.Series(self.seconds).map("{:.1f}".format)
        print(f"\n{table.fillna('').to_string()}\n\nFigures are in {self.arguments.output}")
