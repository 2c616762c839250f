"""The 2012 talk's experiments: adaptive policies on 100 sites, with free and limited moves."""

from concurrent.futures import Executor
from functools import partial
from pathlib import Path

import numpy as np

import hmrf_core as hmrf
from benchmarks import talks_plots as plots
from benchmarks.table import Row, markdown
from benchmarks.talks_static import seconds
from hmrf_core.arrays import Floats
from hmrf_core.evaluation.compare import spread
from hmrf_core.evaluation.replay import World, final, score
from hmrf_core.evaluation.truths import worlds
from hmrf_core.planning.problem import Problem

SIDE = 10
BUDGETS = (5, 10, 20, 30, 40)
STRATEGIES = ("bp-max", "lspi", "lsdp", "lattice", "look-ahead", "auto")
RANDOM_SAMPLES = {"free": 6, "limited": 2}
"""Per truth. Every gain is measured from random samples, so their noise is worth averaging."""

Gains = dict[str, Floats]
"""Per strategy, (truths, budgets): the expected correct sites above a random sample."""


def talk_survey(moves: str, budget: int = BUDGETS[-1]) -> hmrf.Survey:
    limit = {"order": 2} if moves == "limited" else None
    sites = hmrf.grid(rows=SIDE, cols=SIDE)
    return hmrf.Survey(sites, model=hmrf.Potts(beta=0.5), budget=budget, moves=limit)


def correct_sites(problem: Problem, world: World, strategy: str, seed: int) -> Floats:
    """At each budget, after a campaign of its own."""
    ends = (final(problem.with_remaining(b).but(seed=seed), world, strategy) for b in BUDGETS)
    return np.array([score(end, world.truth).expected_accuracy * SIDE**2 for end in ends])


def gains_in(problem: Problem, random_samples: int, world: World) -> Floats:
    seeds = range(world.seed, world.seed + random_samples)
    random = np.mean([correct_sites(problem, world, "random", seed) for seed in seeds], axis=0)
    return (
        np.array([correct_sites(problem, world, name, world.seed) for name in STRATEGIES]) - random
    )


def measure(moves: str, runs: int, executor: Executor) -> Gains:
    survey = talk_survey(moves)
    job = partial(gains_in, survey.state.problem, RANDOM_SAMPLES[moves])
    gains = np.array(spread(job, worlds(survey, None, runs), executor, "Replaying"))
    return dict(zip(STRATEGIES, gains.swapaxes(0, 1), strict=True))


def error(values: Floats) -> Floats:
    return values.std(axis=0, ddof=1) / np.sqrt(len(values))


def stated(values: Floats) -> str:
    return f"{values.mean():.2f} ± {error(values):.2f}"


def print_gains(moves: str, gains: Gains) -> None:
    lead = gains["bp-max"].sum(axis=1).mean()
    lines = [
        [
            name,
            *map(stated, own.T),
            stated(own.sum(axis=1)),
            f"{own.sum(axis=1).mean() / abs(lead):.2f}",
        ]
        for name, own in gains.items()
    ]
    header = [f"{moves} moves, {len(gains['auto'])} truths", *map(str, BUDGETS), "sum", "score"]
    print(markdown(header, lines), end="\n\n", flush=True)


def draw_gains(results: dict[str, Gains], path: Path) -> None:
    figure = plots.panels(1, 2)
    figure.set_size_inches(9, 4)
    for axes, (moves, gains) in zip(figure.axes, results.items(), strict=True):
        axes.axhline(0, color="0.5", linewidth=0.8)
        for name, own in gains.items():
            plots.line(axes, name, BUDGETS, own.mean(axis=0), error(own))
        axes.set(title=f"{moves} moves", xlabel="visits", ylabel="correct sites above random")
    plots.save(figure, path)


def draw_training(path: Path) -> None:
    policy, figure = hmrf.train_lsdp(talk_survey("free", 10)), plots.panels(1, 3)
    curve, *maps = figure.axes
    histories, values, errors = np.array([list(dict(point).values()) for point in policy.curve]).T
    curve.errorbar(histories, values, errors, fmt="s-", color="#d55e00", markersize=4)
    curve.set(title="LSDP, 10 visits", xlabel="histories", ylabel="correct sites (approximate)")
    for axes, step in zip(maps, (0, policy.steps - 1), strict=True):
        figure.colorbar(axes.imshow(policy.weight_map(step).reshape(SIDE, SIDE), cmap="cividis"))
        axes.set_title(f"weights of visit {step + 1}")
        axes.set_axis_off()
    plots.save(figure, path)


def at_least(job: str, values: Floats, target: float) -> Row:
    return Row(job, stated(values), f"at least {target:g}", bool(values.mean() >= target))


def closest_rival(moves: str, gains: Gains) -> Row:
    """Where `auto` stands worst against any other strategy, in paired standard errors."""
    leads = {
        f"{name} at {budget}": lead
        for name, own in {**gains, "random": 0}.items()
        for budget, lead in zip(BUDGETS, (gains["auto"] - own).T, strict=True)
        if lead.any()
    }
    rival = min(leads, key=lambda name: leads[name].mean() / error(leads[name]))
    job = f"`auto` less its closest rival ({rival}), {moves} moves"
    met = bool(leads[rival].mean() >= -2 * error(leads[rival]))
    return Row(job, stated(leads[rival]), "at least 0, within two errors", met)


def verdicts(results: dict[str, Gains]) -> list[Row]:
    free, limited = ({n: own.sum(axis=1) for n, own in results[m].items()} for m in RANDOM_SAMPLES)
    return [
        at_least("Summed gain of `lsdp` less that of `bp-max`", free["lsdp"] - free["bp-max"], 1),
        at_least("Summed gain of `auto`", free["auto"], 10.7),
        at_least("The same, less twice that of `bp-max`", free["auto"] - 2 * free["bp-max"], 0),
        *(closest_rival(moves, gains) for moves, gains in results.items()),
        *(
            at_least(
                f"Summed gain of `auto` less `{name}`, limited moves",
                limited["auto"] - limited[name],
                0,
            )
            for name in ("lsdp", "bp-max")
        ),
    ]


def run(images: Path, runs: int, executor: Executor) -> list[Row]:
    taken = seconds(lambda: hmrf.train_lsdp(talk_survey("free"), histories=8000), 2)
    training = Row("LSDP on 8,000 histories of 40 visits", f"{taken:.2f} s", "under 2 s", taken < 2)
    draw_training(images / "talk-2012-training.png")
    results = {}
    # Strategies differ far more under limited moves, so fewer truths tell them apart.
    for moves, count in (("free", runs), ("limited", max(runs // 4, 2))):
        results[moves] = measure(moves, count, executor)
        print_gains(moves, results[moves])
    draw_gains(results, images / "talk-2012.png")
    return [training, *verdicts(results)]
