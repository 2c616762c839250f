"""Rerun the experiments of both talks, on simulated maps, and draw the plots of the docs.

python -m benchmarks.talks [--only 2010|2012] [--runs N] [--workers N]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks import talks_adaptive, talks_static
from benchmarks.table import targets

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["2010", "2012"])
    parser.add_argument("--runs", type=int, default=300, help="truths, for free moves")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--images", type=Path, default=IMAGES)
    options = parser.parse_args()
    options.images.mkdir(parents=True, exist_ok=True)
    rows = []
    if options.only != "2012":
        rows += talks_static.run(options.images)
    if options.only != "2010":
        with ProcessPoolExecutor(options.workers, get_context("spawn")) as executor:
            rows += talks_adaptive.run(options.images, options.runs, executor)
    print(targets(rows))


if __name__ == "__main__":
    main()
