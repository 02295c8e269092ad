"""When a block needs a new forecast."""

from collections.abc import Collection
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from webapp.farms.models import Block
from webapp.farms.names import name_key
from webapp.forecasts import stored
from webapp.forecasts.models import CurrentForecast


def is_stale() -> Q:
    return (
        Q(current_forecast__isnull=True)
        | Q(current_forecast__stamp__lt=F("evidence_stamp"))
        | Q(current_forecast__expires_at__lte=timezone.now())
        | (Q(current_forecast__failed=False) & ~Q(current_forecast__format=stored.FORMAT))
    )


def stale_blocks() -> QuerySet[Block]:
    return Block.objects.filter(is_stale())


def outdate_borrowers(lender: Block, cultivars: Collection[str]) -> None:
    borrowers = CurrentForecast.objects.filter(block__farm=lender.farm_id, borrows=True, cultivar__in=cultivars)
    borrowers.exclude(block=lender.pk).update(expires_at=timezone.now())


def lender_deleted(instance: Block, **_signal: Any) -> None:
    outdate_borrowers(instance, [name_key(instance.cultivar)])
