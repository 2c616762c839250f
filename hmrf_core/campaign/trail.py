"""Where crews have been or are sent, in the order of travel."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from hmrf_core.campaign.visits import Visit


class Step(NamedTuple):
    site_id: str
    route: tuple[int | None, ...] = ()
    """The batch, day and crew, if the site was sent out."""
    visit: int | None = None
    """The number of its visit, once there is one."""


class Trail:
    """The steps, while the log is read through."""

    def __init__(self) -> None:
        self._steps: list[Step | None] = []
        self._waiting: dict[str, int] = {}
        self._visited: dict[int, int] = {}

    def steps(self) -> list[Step]:
        return [step for step in self._steps if step]

    def send(self, site_id: str, route: tuple[int | None, ...]) -> None:
        self._waiting[site_id] = len(self._steps)
        self._steps.append(Step(site_id, route))

    def recall(self, site_id: str) -> None:
        self._steps[self._waiting.pop(site_id)] = None

    def arrive(self, number: int, site_id: str) -> None:
        if site_id in self._waiting:
            self._put(self._waiting.pop(site_id), number, site_id)
        else:
            self._append(number, site_id)

    def correct(self, removed: Sequence[int], added: dict[int, Visit]) -> None:
        """A visit takes the step of the one that it replaces; a removed one's step goes."""
        for old, new in zip_longest(removed, added):
            place = self._visited.pop(old, None)
            if place is not None and new and not added[new].old:
                self._put(place, new, added[new].site_id)
            elif place is not None:
                self._steps[place] = None
            elif new and not added[new].old:
                self._append(new, added[new].site_id)

    def _append(self, number: int, site_id: str) -> None:
        self._visited[number] = len(self._steps)
        self._steps.append(Step(site_id, visit=number))

    def _put(self, place: int, number: int, site_id: str) -> None:
        step = self._steps[place]
        assert step is not None
        self._steps[place], self._visited[number] = Step(site_id, step.route, number), place
