"""`exact`, `greedy` and `optimal`, against the reference optima and against naive twins."""

import json

import numpy as np
import pytest

import hmrf_core as hmrf
from hmrf_core.errors import Cancelled
from hmrf_core.planning.strategies import exact
from hmrf_core.planning.strategies.optimal import optimal_value
from hmrf_core.progress import watch
from tests.planning.naive_search import CRITERIA, Twin, random_survey, zoned_survey

COSTS = [1.0, 0.6, 1.0, 1.7, 0.8, 1.3, 0.5, 1.1]
CONSTRAINTS = {
    "none": {},
    "closed": {"closed": ["S0002", "S0007"]},
    "costs": {"cost": COSTS, "class_costs": [0, 0.4]},
    "cost weight": {"cost": COSTS, "class_costs": [0, 0.4], "cost_weight": 0.06},
    "spacing": {"spacing": 1.2},
    "moves": {"moves": {"order": 1}},
    "dead ends": {"moves": {"order": 1}, "closed": ["S0002", "S0007"], "cost": COSTS},
}
STATIC_CONSTRAINTS = CONSTRAINTS | {
    "must visit": {"must_visit": ["S0001"]},
    "travel": {"travel": {"speed": 0.004}, "unit": "hours", "cost": 0.6},
}


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "talks" / "reference.json").read_text())


def survey_for(case, **settings):
    return zoned_survey(case["zones"], case["beta"], case["detection"], **settings)


@pytest.mark.parametrize(
    ("name", "criterion"), [("static_4x4", "mpe"), ("static_4x4", "mpm"), ("static_6x6", "mpe")]
)
def test_the_reference_static_optima(reference, name, criterion):
    survey = survey_for(reference[name])
    for size, optimum in reference[name][f"best_{criterion}"].items():
        plan = survey.plan(int(size), strategy="exact", criterion=criterion)
        assert plan.value == pytest.approx(optimum, abs=1e-9)
        if len(survey.sites) == 16:
            assert Twin(plan.problem).value(plan.sample.sites) == pytest.approx(optimum, abs=1e-9)


def test_the_reference_adaptive_optima(reference):
    for budget, optimum in reference["adaptive_4x4"]["best_adaptive_mpm"].items():
        survey = survey_for(reference["adaptive_4x4"], budget=int(budget))
        problem = survey.state.problem
        assert optimal_value(problem) == pytest.approx(optimum, abs=1e-9)
        assert Twin(problem).followed(survey, "optimal") == pytest.approx(optimum, abs=1e-9)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("name", STATIC_CONSTRAINTS)
def test_exact_finds_the_best_sample_that_the_constraints_allow(criterion, name):
    plan = random_survey(3, criterion=criterion, budget=3.4, **STATIC_CONSTRAINTS[name]).plan(
        3, "exact"
    )
    twin = Twin(plan.problem)
    assert frozenset(plan.sample.sites) in twin.samples(3)
    assert twin.utility(plan.sample.sites) == pytest.approx(twin.best_utility(3), abs=1e-10)


@pytest.mark.parametrize("criterion", ["mpm", "mpe"])
def test_exact_plans_around_pending_visits_with_three_classes(criterion):
    survey = random_survey(4, 3, (2, 3), criterion=criterion, budget=3)
    survey.send(survey.assess(["S0005"]))
    plan = survey.plan(strategy="exact")
    assert plan.value == pytest.approx(Twin(plan.problem).best_utility(2), abs=1e-10)


@pytest.mark.parametrize("strategy", ["exact", "greedy", "optimal"])
def test_no_visit_is_made_that_is_not_worth_its_cost(strategy):
    plan = random_survey(5, cost_weight=10, budget=3).plan(strategy=strategy)
    assert len(plan) == 0
    assert "worth its cost" in plan.notes[-1]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_each_greedy_site_is_the_best_to_add(criterion):
    plan = random_survey(6, criterion=criterion).plan(3, "greedy")
    twin, sites = Twin(plan.problem), plan.sample.sites.tolist()
    for count in range(3):
        others = set(range(8)) - {2, *sites[:count]}
        best = max(twin.value([*sites[:count], other]) for other in others)
        assert twin.value(sites[: count + 1]) == pytest.approx(best, abs=1e-10)


@pytest.mark.parametrize("strategy", ["exact", "greedy"])
def test_mpe_finds_the_one_doubtful_site_though_its_value_underflows(strategy):
    potentials = np.tile([1.0, 0.9], (1500, 1))
    potentials[1234] = 1
    model = hmrf.Potts(beta=0.0, site_potentials=potentials)
    survey = hmrf.Survey(hmrf.grid(rows=1, cols=1500), model=model)
    assert survey.plan(1, strategy, "mpe").site_ids == ["S1235"]


@pytest.mark.parametrize(
    ("criterion", "name"),
    [*(("mpm", name) for name in CONSTRAINTS), ("mpe", "cost weight"), ("presences", "moves")],
)
def test_optimal_is_the_best_policy_that_the_constraints_allow(criterion, name):
    survey = random_survey(7, criterion=criterion, budget=3, **CONSTRAINTS[name])
    twin = Twin(survey.state.problem)
    best = twin.best_adaptive()
    assert optimal_value(survey.state.problem) == pytest.approx(best, abs=1e-10)
    assert twin.followed(survey, "optimal") == pytest.approx(best, abs=1e-10)


def test_adapting_is_worth_at_least_the_best_static_sample():
    survey = random_survey(8, 3, (2, 3), budget=3)
    survey.send(survey.assess(["S0001"]))
    assert optimal_value(survey.state.problem) >= survey.plan(strategy="exact").value - 1e-12
    assert len(survey.plan(strategy="optimal")) == 2


def test_ties_break_by_the_seed():
    surveys = [zoned_survey(["oooo"] * 4, 0.5, 1, seed=seed) for seed in range(12)]
    chosen = {survey.plan(1, "exact").site_ids[0] for survey in surveys}
    assert len(chosen) > 1
    assert chosen <= {"S0006", "S0007", "S0010", "S0011"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("strategy", ["exact", "greedy", "optimal"])
@pytest.mark.parametrize(("side", "budget"), [(8, 30), (40, 2), (200, 500)])
@pytest.mark.parametrize("name", ["none", "spacing"])
def test_a_job_too_costly_is_refused_with_its_cost_and_advice(strategy, side, budget, name):
    sites, model = hmrf.grid(rows=side, cols=side), hmrf.Potts(beta=0.5)
    survey = hmrf.Survey(sites, model=model, budget=budget, **CONSTRAINTS[name])
    with pytest.raises(
        hmrf.InputError, match=r"would take (about \d|over a million years).*'auto'"
    ):
        survey.plan(strategy=strategy)
    assert not exact.affordable(survey.state.problem, None)


def test_constraints_bring_a_search_within_reach():
    survey = zoned_survey(["oooooo"] * 6, 0.5, 1, moves={"order": 1})
    with pytest.raises(hmrf.InputError):
        zoned_survey(["oooooo"] * 6, 0.5, 1).plan(7, "exact", "mpe")
    survey.record({"S0001": 1})
    assert len(survey.plan(7, "exact", "mpe")) == 7


def test_optimal_refuses_travel_time_and_needs_a_budget_for_its_value():
    with pytest.raises(hmrf.InputError, match="travel"):
        random_survey(0, budget=3, **STATIC_CONSTRAINTS["travel"]).plan(1, "optimal")
    with pytest.raises(hmrf.InputError, match="budget"):
        optimal_value(random_survey(0).state.problem)


@pytest.mark.parametrize("strategy", ["exact", "greedy", "optimal", "lsdp", "lspi"])
def test_progress_is_reported_and_a_run_can_be_cancelled(strategy):
    def stop_half_way(label, share):
        if share > 0.4:
            raise Cancelled

    with watch(stop_half_way), pytest.raises(Cancelled):
        random_survey(9, budget=3).plan(strategy=strategy)
