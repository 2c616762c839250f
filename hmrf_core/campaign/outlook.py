"""What the next batch would buy, and whether to stop."""

from dataclasses import dataclass

from hmrf_core.campaign.plan import Plan
from hmrf_core.campaign.posterior import Posterior
from hmrf_core.campaign.state import State

_FEWEST_VISITS = 10
"""With fewer results, the expected accuracy is the user's guess and no reason to stop."""


@dataclass(frozen=True)
class Outlook:
    accuracy: float
    """The share of mapped sites expected to be right now."""
    expected: float
    """The same once the plan's visits and the pending ones are in."""
    advice: str
    stop: bool


def outlook(state: State, plan: Plan) -> Outlook:
    """Weigh the next `plan` against the target accuracy."""
    problem, target = state.problem, state.setup.settings.target_accuracy
    now = Posterior(state, problem.belief.marginals()).accuracy
    expected = plan.accuracy if len(plan) or len(problem.pending) else now
    informed = len(problem.evidence) >= min(_FEWEST_VISITS, len(problem.layout))
    if target is not None and now >= target and informed:
        advice = (
            f"You can stop: {now:.0%} of sites are expected right, and the target is {target:.0%}."
        )
        return Outlook(now, expected, advice, stop=True)
    if not len(plan):
        waiting = len(problem.pending) > 0
        advice = "Enter the pending results." if waiting else "No further visit can be planned."
        return Outlook(now, expected, advice, stop=not waiting)
    visits = "visit" if len(plan) == 1 else f"{len(plan):,} visits"
    visits += " and the pending ones" if len(problem.pending) else ""
    advice = f"The next {visits} should take the map from {now:.1%} to {expected:.1%} right"
    if target is not None:
        advice += f", {'reaching' if expected >= target else 'short of'} the target of {target:.0%}"
    return Outlook(now, expected, f"{advice}.", stop=False)
