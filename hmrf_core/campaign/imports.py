"""Tell the new rows of a results file from those that the log already has."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from hmrf_core.campaign.log import Entry, Log
from hmrf_core.campaign.visits import NO_ACCESS, Visit
from hmrf_core.errors import InputError, listed

_STAMPS = ("date", "batch", "round")
_DETAILS = (*_STAMPS, "time", "observer", "method")
Correction = tuple[Counter[tuple], Counter[tuple]]
"""The rows that a correction takes out, and those that it puts in."""


def sort_out(log: Log, rows: Sequence[Visit]) -> tuple[list[Visit], list[Visit]]:
    """Split rows into new visits and known ones. Raises where a row may be either."""
    entries = _with_todays_ids(log)
    known = _known_by_stamp(entries, rows)
    if not all(row.site_id in log.standing.pending for row in rows):
        known |= _known_by_file(entries, _corrections(log), rows)
    new = [row for place, row in enumerate(rows) if place not in known]
    return new, [rows[place] for place in sorted(known)]


def _with_todays_ids(log: Log) -> list[Entry]:
    """The entries in force, with their visits carried along by any change of sites."""
    entries: list[Entry] = []
    for entry in log.in_force.values():
        if entry.action != "move":
            entries.append(entry)
            continue
        moves = zip(entry.removed, entry.visits, strict=True)
        ids = {log.visit(number).site_id: visit.site_id for number, visit in moves}
        entries = [
            one.replace(visits=_renamed(one.visits, ids), known=_renamed(one.known, ids))
            for one in entries
        ]
    return entries


def _renamed(visits: Sequence[Visit], ids: dict[str, str]) -> list[Visit]:
    return [visit.replace(site_id=ids[visit.site_id]) for visit in visits if visit.site_id in ids]


def _stamped(visit: Visit) -> bool:
    return any(getattr(visit, name) for name in _STAMPS)


def _known_by_stamp(entries: list[Entry], rows: Sequence[Visit]) -> set[int]:
    """A row with a date, batch or round is recognised by itself, even if it has gained details."""
    unmatched, typed = defaultdict(list), set()
    for entry in entries:
        for visit in filter(_stamped, entry.visits):
            unmatched[visit.site_id].append(visit)
            if entry.action == "record" and visit.batch:
                typed.add(visit)

    def same_stop(logged: Visit, row: Visit) -> bool:
        """A typed result may bear the day of typing, which can be after that of the visit."""
        return logged in typed and logged.batch == row.batch and not _is_later(row, logged)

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


def _is_later(one: Visit, other: Visit) -> bool:
    return bool(one.date and other.date and one.date > other.date)


def _is_edited(logged: Visit, row: Visit, others_known: bool) -> bool:
    """Whether a row that is not in the log may be this visit with a new result or date."""
    if logged.result == NO_ACCESS and _is_later(row, logged):
        return False
    one_list = any(getattr(row, n) == getattr(logged, n) for n in _STAMPS[1:] if getattr(row, n))
    return (one_list and others_known) or (
        _same_occasion(logged, row) and (one_list or others_known)
    )


def _same_occasion(one: Visit, other: Visit) -> bool:
    """They share a date, batch or round, and differ in no detail that both have."""
    shared = [name for name in _DETAILS if getattr(one, name) and getattr(other, name)]
    stamped = any(name in shared for name in _STAMPS)
    return stamped and all(_spelt(getattr(one, n)) == _spelt(getattr(other, n)) for n in shared)


def _known_by_file(
    entries: list[Entry], corrections: list[Correction], rows: Sequence[Visit]
) -> set[int]:
    """Other rows could be repeat visits, and are known only if a whole earlier file recurs."""
    here, seen, alike = _bare(rows), Counter[tuple](), []
    for entry in entries:
        if entry.action == "import":
            file = [*entry.known, *entry.visits]
            earlier = _as_corrected(_bare(file), corrections, here)
            if earlier <= here:
                seen = (seen + _as_corrected(_bare(entry.visits), corrections, here)) | earlier
            else:
                alike.append((earlier, _is_cut_from(file, rows)))
    for earlier, is_cut in alike:
        if not here <= seen:
            _refuse_edited(earlier, here, is_cut)
        _refuse_filled_in(earlier, rows)
    known = set()
    for place, row in enumerate(rows):
        if not _stamped(row) and seen[_key(row)] > 0:
            seen[_key(row)] -= 1
            known.add(place)
    return known


def _corrections(log: Log) -> list[Correction]:
    return [
        (_bare([log.visit(number) for number in entry.removed]), _bare(entry.visits))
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


def _is_cut_from(file: list[Visit], rows: Sequence[Visit]) -> bool:
    """Whether several rows are just the start or the end of an earlier file."""
    return len(rows) > 1 and list(rows) in (file[: len(rows)], file[-len(rows) :])


def _refuse_edited(earlier: Counter[tuple], here: Counter[tuple], is_cut: bool) -> None:
    """Stop at a file that is an earlier one with a few rows changed or deleted."""
    changed = sorted({key[0] for key in earlier - here})
    if is_cut or (earlier & here).total() > len(changed):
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
