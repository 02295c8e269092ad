"""All of a person's farms, those that need them most first."""

from dataclasses import dataclass

from webapp.accounts.models import User
from webapp.agronomy.results import ComingPick
from webapp.dashboards.attention import Concern, Urgency, concerns_by_farm
from webapp.farms.access import ABILITIES, Ability
from webapp.farms.models import Block, Membership
from webapp.forecasts.selectors import coming_picks, forecasts_by_farm


@dataclass(frozen=True)
class Standing:
    membership: Membership
    blocks: int
    concerns: list[Concern]
    next_pick: tuple[Block, ComingPick] | None

    @property
    def abilities(self) -> frozenset[Ability]:
        return ABILITIES[self.membership.role]

    @property
    def counts(self) -> list[int]:
        return [sum(concern.urgency is urgency for concern in self.concerns) for urgency in Urgency]


def standings(user: User) -> list[Standing]:
    memberships = list(user.memberships.select_related("farm").order_by("farm__sort_key", "farm_id"))
    farms = [membership.farm for membership in memberships]
    forecasts = forecasts_by_farm(farms)
    concerns = concerns_by_farm(farms, forecasts)
    found = []
    for membership in memberships:
        blocks = forecasts.get(membership.farm_id, [])
        found.append(
            Standing(membership, len(blocks), concerns[membership.farm_id], next(iter(coming_picks(blocks)), None))
        )
    # A simulated farm is made to have troubles, and must not stand before a real one's.
    return sorted(found, key=lambda each: (each.membership.farm.simulated, [-count for count in each.counts]))
