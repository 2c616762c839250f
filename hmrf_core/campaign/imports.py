"""Tell the new rows of a results file from those that the log already has."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from hmrf_core.campaign.log import Log
from hmrf_core.campaign.visits import Visit
from hmrf_core.errors import InputError, listed

_DETAILS = ("date", "time", "batch", "observer", "method")
Correction = tuple[Counter[tuple], Counter[tuple]]
"""The rows that a correction takes out, and those that it puts in."""


def sort_out(log: Log, rows: Sequence[Visit]) -> tuple[list[Visit], list[Visit]]:
    """Split rows into new visits and known ones. Raises where a row may be either."""
    known = _known_by_stamp(log, rows) | _known_by_file(log, rows)
    new = [row for place, row in enumerate(rows) if place not in known]
    return new, [rows[place] for place in sorted(known)]


def _stamped(visit: Visit) -> bool:
    return visit.date is not None or visit.batch is not None


def _known_by_stamp(log: Log, rows: Sequence[Visit]) -> set[int]:
    """A row with a date or a batch is recognised by itself, even if it has gained details."""
    unmatched, typed = defaultdict(list), set()
    for entry in log.in_force.values():
        for visit in filter(_stamped, entry.visits):
            unmatched[visit.site_id].append(visit)
            if entry.action == "record" and visit.batch:
                typed.add(visit)

    def same_stop(logged: Visit, row: Visit) -> bool:
        """A typed result may bear the day of typing, so its batch says more than its date."""
        return logged in typed and logged.batch == row.batch

    known = set()
    # Unchanged rows go first, so that a looser match cannot take their visit.
    for same in (Visit.__eq__, _same_occasion, same_stop):
        for place, row in enumerate(rows):
            logged = unmatched[row.site_id] if place not in known else []
            if twins := [v for v in logged if v.result == row.result and same(v, row)]:
                logged.remove(twins[0])
                known.add(place)
    edited = {
        row.site_id
        for place, row in enumerate(rows)
        for visit in unmatched[row.site_id]
        if place not in known and (same_stop(visit, row) or _is_edited(visit, row, bool(known)))
    }
    if edited:
        raise InputError(
            f"This file changes the visits already recorded for {listed(sorted(edited))}. If "
            "these are corrections, make them in the log. If they are repeat visits, give each "
            "a row of its own, beside that of the earlier visit."
        )
    return known


def _is_edited(logged: Visit, row: Visit, others_known: bool) -> bool:
    """Whether a row that is not in the log may be this visit with a new result or date."""
    if others_known and row.batch and row.batch == logged.batch:
        return True
    return _same_occasion(logged, row) and bool(others_known or row.batch)


def _same_occasion(one: Visit, other: Visit) -> bool:
    """They share a date or a batch, and differ in no detail that both have."""
    shared = [name for name in _DETAILS if getattr(one, name) and getattr(other, name)]
    stamped = "date" in shared or "batch" in shared
    return stamped and all(_spelt(getattr(one, n)) == _spelt(getattr(other, n)) for n in shared)


def _known_by_file(log: Log, rows: Sequence[Visit]) -> set[int]:
    """Other rows could be repeat visits, and are known only if a whole earlier file recurs."""
    here, seen, alike = _bare(rows), Counter[tuple](), []
    corrections = _corrections(log)
    for entry in log.in_force.values():
        if entry.action == "import":
            earlier = _as_corrected(_bare([*entry.visits, *entry.known]), corrections, here)
            if earlier <= here:
                seen = (seen + _as_corrected(_bare(entry.visits), corrections, here)) | earlier
            else:
                alike.append(earlier)
    for earlier in alike:
        _refuse_edited(earlier, here, seen)
        _refuse_filled_in(earlier, rows)
    known = set()
    for place, row in enumerate(rows):
        if not _stamped(row) and seen[_key(row)] > 0:
            seen[_key(row)] -= 1
            known.add(place)
    return known


def _corrections(log: Log) -> list[Correction]:
    numbered = [visit for entry in log.entries for visit in entry.visits]
    return [
        (_bare([numbered[number - 1] for number in entry.removed]), _bare(entry.visits))
        for entry in log.in_force.values()
        if entry.action == "correct"
    ]


def _as_corrected(
    earlier: Counter[tuple], corrections: list[Correction], here: Counter[tuple]
) -> Counter[tuple]:
    """An earlier file, with those of the log's corrections that this file has too."""
    for old, new in corrections:
        if any(earlier[key] > here[key] for key in old):
            earlier = earlier - old + new
    return earlier


def _refuse_edited(earlier: Counter[tuple], here: Counter[tuple], seen: Counter[tuple]) -> None:
    """Stop at a file that is an earlier one with a few rows changed or deleted."""
    changed = sorted({key[0] for key in earlier - here})
    part_of_it = here.total() > 1 and here <= earlier
    if (part_of_it or (earlier & here).total() > len(changed)) and not here <= seen:
        raise InputError(
            f"This file repeats an earlier import, with other results or none at "
            f"{listed(changed)}. If these are repeat visits, add a date column. If they are "
            "corrections, undo the earlier import first, or correct those visits in the log."
        )


def _refuse_filled_in(earlier: Counter[tuple], rows: Sequence[Visit]) -> None:
    """Stop at a file that is an earlier one with dates or observers added."""
    results = Counter(key[:2] for key in earlier.elements())
    if results.total() > 1 and results <= Counter(_key(row)[:2] for row in rows):
        raise InputError(
            "This file repeats every result of an earlier import that had no dates, with other "
            "details. If these are the same visits, undo that import or remove its visits from "
            "the log first. If they are repeat visits, add the earlier file's rows to this one."
        )


def _bare(visits: Sequence[Visit]) -> Counter[tuple]:
    return Counter(_key(visit) for visit in visits if not _stamped(visit))


def _key(visit: Visit) -> tuple:
    return visit.site_id, visit.result, visit.method, _spelt(visit.observer)


def _spelt(detail: object) -> str:
    """One spelling for `A. Lee` and `a lee`."""
    return "".join(filter(str.isalnum, str(detail).casefold()))
