"""Storing picks and observations exactly once, however often they are sent."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import TypeVar

from webapp.farms.layout import lock_farm
from webapp.farms.models import Entry, Farm

E = TypeVar("E", bound=Entry)
IDS_PER_QUERY = 900  # older SQLite builds take 999 parameters


class Outcome(StrEnum):
    STORED = "stored"
    DUPLICATE = "duplicate"
    CONFLICT = "conflict"


def digest_of(*content: str | float | None) -> str:
    """Numbers count to three decimals, so that 12, 12.0 and an export's rounding are the same content."""
    words = [f"{part:.3f}" if isinstance(part, int | float) else str(part or "") for part in content]
    return hashlib.blake2b("\x1f".join(words).encode(), digest_size=16).hexdigest()


class LineIds:
    """Ids for one file's lines that have none: a grown sheet adds only its new lines, and twins stay two."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def next(self, entry: Entry) -> str:
        self._seen[entry.digest] += 1
        return f"line-{entry.digest[:24]}-{self._seen[entry.digest]}"


def foresee(farm: Farm, entries: Sequence[E], digest: Callable[[E], str], earlier: dict[str, str]) -> list[Outcome]:
    """What storing them would come to. A known id is a duplicate if its content is what first arrived or is stored now.

    `earlier` has the digests, by id, of entries that count as stored though they are not yet. New ones are added to it.
    """
    outcomes = []
    for start in range(0, len(entries), IDS_PER_QUERY):
        chunk = entries[start : start + IDS_PER_QUERY]
        ids = [entry.external_id for entry in chunk]
        stored = type(chunk[0])._default_manager.filter(farm=farm, external_id__in=ids)
        known = {entry.external_id: (entry.digest, digest(entry)) for entry in stored}
        for entry in chunk:
            if not entry.digest or entry.farm_id != farm.pk:
                raise ValueError("Only entries that were checked for this farm can be stored.")
            if entry.external_id in known or entry.external_id in earlier:
                contents = known.get(entry.external_id) or (earlier[entry.external_id],)
                outcomes.append(Outcome.DUPLICATE if entry.digest in contents else Outcome.CONFLICT)
            else:
                earlier[entry.external_id] = entry.digest
                outcomes.append(Outcome.STORED)
    return outcomes


def store_once(farm: Farm, entries: Sequence[E], digest: Callable[[E], str]) -> list[Outcome]:
    """Inside a transaction."""
    if not entries:
        return []
    lock_farm(farm.pk)
    outcomes = foresee(farm, entries, digest, {})
    type(entries[0])._default_manager.bulk_create(newly_stored(entries, outcomes), batch_size=IDS_PER_QUERY)
    return outcomes


def newly_stored(entries: Sequence[E], outcomes: Sequence[Outcome]) -> list[E]:
    return [entry for entry, outcome in zip(entries, outcomes, strict=True) if outcome is Outcome.STORED]
