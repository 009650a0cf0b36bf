"""The speed benchmark: ``python -m tests.benchmarks.speed [--repeats N] [CASE ...]``.

Run it on an idle machine. It prints a Markdown table.
"""

import argparse

from tests.benchmarks import (
    forecasts,
    harness,
    inspection,
    networks,
    pipelines,
    table_models,
    windows,
)

MODULES = networks, table_models, pipelines, windows, forecasts, inspection
CASES = {name: case for module in MODULES for name, case in module.CASES.items()}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of: {', '.join(CASES)}")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| Work | Contender | Median | Times ours | Check |\n|---|---|---|---|---|")
    for name in arguments.cases or CASES:
        harness.run(CASES[name], arguments.repeats)
