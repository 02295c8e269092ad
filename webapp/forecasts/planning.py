"""The manager's word: rules, rates, expectations, changes to picks and days without picking."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

from django.db import transaction

from webapp.agronomy.rules import Rates, Rules
from webapp.farms.layout import lock_farm, stamp, stamp_farm
from webapp.farms.models import Block, Farm
from webapp.forecasts.evidence import RULES
from webapp.forecasts.models import BlockedDays, Expectation, HarvestRules, PlanEdit, WorkRates
from webapp.forecasts.plans import RATES, keep_plan

MOST_PICKS = 366  # in a season


@transaction.atomic
def set_rules(farm: Farm, blocks: Sequence[Block], rules: Rules) -> None:
    lock_farm(farm.pk)
    changes = RULES.dump_python(rules, mode="json", exclude_defaults=True)
    HarvestRules.objects.filter(block__in=blocks).delete()
    HarvestRules.objects.bulk_create(HarvestRules(block=block, changes=changes) for block in blocks)
    stamp(block.pk for block in blocks)


def set_rates(farm: Farm, rates: Rates) -> None:
    changes = RATES.dump_python(rates, mode="json", exclude_defaults=True)
    WorkRates.objects.update_or_create(farm=farm, defaults={"changes": changes})
    keep_plan(farm)


@transaction.atomic
def set_expectation(block: Block, *, start: dt.date | None, kg: float | None) -> None:
    lock_farm(block.farm_id)
    Expectation.objects.update_or_create(block=block, made_on=block.farm.today(), defaults={"start": start, "kg": kg})
    stamp([block.pk])


@transaction.atomic
def change_pick(block: Block, number: int, **changes: Any) -> None:
    """Replaces every earlier change to that pick; with no changes it follows the forecast again."""
    lock_farm(block.farm_id)
    today = block.farm.today()
    block.plan_edits.filter(number=number, made_on=today).delete()
    PlanEdit.objects.create(block=block, number=number, made_on=today, **changes)
    stamp([block.pk])


@transaction.atomic
def block_out(farm: Farm, *, block: Block | None, first: dt.date, last: dt.date, reason: str = "") -> None:
    lock_farm(farm.pk)
    details = {"reason": reason, "made_on": farm.today()}
    span, _new = farm.blocked_days.get_or_create(block=block, first=first, last=last, defaults=details)
    _stamp_span(span)


@transaction.atomic
def free_days(span: BlockedDays) -> None:
    lock_farm(span.farm_id)
    _stamp_span(span)
    span.delete()


def _stamp_span(span: BlockedDays) -> None:
    if span.block_id:
        stamp([span.block_id])
    else:
        stamp_farm(span.farm)
