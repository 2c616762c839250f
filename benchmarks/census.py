"""Replay any folder of census maps against balanced sampling with indicator kriging.

    python -m benchmarks.census FOLDER [--seeds 6] [--jobs 2] [--only NAME ...]

A map is a CSV with x, y and `state`, or a GeoPackage with `state`: the true class, from 0. Its
other columns are tried as covariates. Columns such as `ivy_2014` and `ivy_2018` are resurveys.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

import hmrf_core as hmrf
from benchmarks.census_replays import (
    CHECKPOINTS,
    Census,
    Outcome,
    adaptive,
    balanced,
    read_censuses,
    simulated_census,
)
from benchmarks.table import Row, markdown, targets
from hmrf_core.evaluation.compare import spread
from hmrf_core.models.validation import calibration

PARTS = ("maps", "presences", "covariates", "resurveys", "noise", "detection")
_NOT_HABITAT = ("site_id", "x", "y", "state")
_SIMULATED_MAPS_PER_SEED = 10


@dataclass(frozen=True)
class Study:
    seeds: int
    executor: Executor | None = None

    def run(
        self,
        maps: Sequence[Census],
        replay: Callable[[tuple[Census, int]], list[Outcome]] = adaptive,
    ) -> pd.DataFrame:
        jobs = [(census, seed) for census in maps for seed in range(self.seeds)]
        runs = spread(replay, jobs, self.executor, "Replaying")
        return pd.DataFrame([one for run in runs for one in run], columns=Outcome._fields)


def visit_ratios(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.Series:
    """Per checkpoint, the baseline's visits for the same mean error, over ours."""
    wrong, curve = (runs.groupby("percent").wrong.mean() for runs in (ours, theirs))
    curve.loc[0] = 2 * curve[5] - curve[10]
    curve = curve.sort_index().cummin()
    return pd.Series(np.interp(-wrong, -curve, curve.index) / wrong.index, wrong.index)


def map_table(ours: pd.DataFrame, theirs: pd.DataFrame) -> str:
    header = ["map", *(f"wrong at {percent}%: ours / kriging" for percent in CHECKPOINTS), "ratio"]
    groups = [(name, runs, theirs[theirs.name == name]) for name, runs in ours.groupby("name")]
    lines = []
    for name, own, other in [*groups, ("mean", ours, theirs)]:
        first, second = (runs.groupby("percent").wrong.mean() for runs in (own, other))
        cells = [f"{first[percent]:.1f} / {second[percent]:.1f}" for percent in CHECKPOINTS]
        lines.append([name, *cells, f"{visit_ratios(own, other).mean():.2f}"])
    return markdown(header, lines)


def map_rows(ours: pd.DataFrame, theirs: pd.DataFrame) -> Iterator[Row]:
    ratios = visit_ratios(ours, theirs)
    figure = f"{ratios.mean():.2f} ({', '.join(f'{ratio:.2f}' for ratio in ratios)})"
    yield Row("Visit ratio (at 5, 10, 20%)", figure, "1.7; goal 2.0", ratios.mean() >= 1.7)
    for percent in CHECKPOINTS:
        own, other = (runs.brier[runs.percent == percent].mean() for runs in (ours, theirs))
        yield Row(f"Brier x 100 at {percent}%", f"{own:.2f}", f"kriging: {other:.2f}", own < other)
    own, other = (runs.groupby(["name", "percent"]).wrong.mean() for runs in (ours, theirs))
    gaps = (own - other).dropna()
    figure = "{:+.1f} points ({} at {}%)".format(gaps.max(), *gaps.idxmax())
    yield Row("Worst map against kriging", figure, "at most +2", gaps.max() <= 2)
    yield from honesty_rows(ours, "real maps")


def honesty_rows(runs: pd.DataFrame, where: str) -> Iterator[Row]:
    bins = calibration(np.concatenate(list(runs.chances)), np.concatenate(list(runs.present)), 10)
    gap, covered = max(abs(one.predicted - one.observed) for one in bins), runs.covered.mean()
    yield Row(f"Calibration, worst tenth, {where}", f"{gap:.3f}", "at most 0.07", gap <= 0.07)
    yield Row(f"90% interval covers the area, {where}", f"{covered:.0%}", "80%", covered >= 0.8)


def presence_rows(study: Study, maps: Sequence[Census]) -> Iterator[Row]:
    if rare := [one for one in maps if one.classes == 2 and one.truth.mean() < 0.2]:
        runs = study.run([one.using(criterion="presences") for one in rare])
        found = runs.presences[runs.percent == 20].sum() / study.seeds
        # A balanced sample gives every site the same chance, so its expectation is exact.
        ratio = found / sum(one.visits(20) * one.truth.mean() for one in rare)
        job = f"Presences found against a balanced sample, {len(rare)} maps"
        yield Row(job, f"{ratio:.2f}x", "2.3x", ratio >= 2.3)


def change_row(job: str, plain: pd.DataFrame, other: pd.DataFrame, most: float = 0) -> Row:
    before, after = plain.wrong[plain.name.isin(other.name)].mean(), other.wrong.mean()
    target = f"under +{most:g} point" if most else "lower"
    return Row(job, f"{before:.1f}% to {after:.1f}% wrong", target, after - before < most)


def with_noise(census: Census) -> Census:
    rng = np.random.default_rng(len(census.truth))
    noise = {f"noise_{number}": rng.normal(size=len(census.truth)) for number in range(10)}
    noisy = replace(census, sites=census.sites.with_columns(**noise))
    return noisy.using(model=hmrf.Learned(covariates=tuple(noise)))


def report(
    study: Study, maps: list[Census], resurveys: list[Census], parts: Sequence[str], skip: list[str]
) -> Iterator[Row]:
    plain = study.run(maps if {"maps", "covariates", "noise"} & set(parts) else [])
    if "maps" in parts:
        baseline = study.run(maps, balanced)
        print(map_table(plain, baseline), end="\n\n", flush=True)
        yield from map_rows(plain, baseline)
    if "presences" in parts:
        yield from presence_rows(study, maps)
    for census in maps if "covariates" in parts else ():
        if names := [name for name in census.sites.columns if name not in (*_NOT_HABITAT, *skip)]:
            runs = study.run([census.using(model=hmrf.Learned(covariates=tuple(names)))])
            yield change_row(f"Covariates named, {census.name}", plain, runs)
    if "resurveys" in parts and resurveys:
        blind = study.run([replace(census, settings={}) for census in resurveys])
        job = f"Earlier survey as prior, {len(resurveys)} species"
        yield change_row(job, blind, study.run(resurveys))
    if "noise" in parts:
        runs = study.run([with_noise(census) for census in maps])
        yield change_row("Ten covariates of pure noise", plain, runs, most=1)
    if "detection" in parts:
        count = _SIMULATED_MAPS_PER_SEED * study.seeds
        simulated = [simulated_census(seed).using(detection=0.6) for seed in range(count)]
        runs = replace(study, seeds=1).run(simulated)
        yield from honesty_rows(runs, f"{count} simulated maps at detection 0.6")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--jobs", type=int, default=1, help="processes to replay in")
    parser.add_argument("--only", nargs="+", metavar="MAP", help="replay these maps alone")
    parser.add_argument("--without", nargs="+", default=[], metavar="MAP", help="leave maps out")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--skip", nargs="+", default=[], metavar="COLUMN", help="not covariates")
    options = parser.parse_args()
    maps, resurveys = read_censuses(options.folder)
    wanted = set(options.only or (census.name for census in maps)) - set(options.without)
    if not (maps := [census for census in maps if census.name in wanted]):
        parser.error(f"{options.folder} holds no such map with a column named state")
    with ProcessPoolExecutor(options.jobs) as pool:
        study = Study(options.seeds, pool if options.jobs > 1 else None)
        print(targets(list(report(study, maps, resurveys, options.parts, options.skip))))


if __name__ == "__main__":
    main()
