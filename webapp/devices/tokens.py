"""Issuing, checking, pacing and revoking tokens."""

from datetime import datetime

from django.db.models import Case, F, Q, When
from django.utils import timezone

from webapp.accounts.models import User
from webapp.accounts.tokens import new_token, token_hash
from webapp.devices.models import Device
from webapp.farms.models import Farm
from webapp.farms.names import tidy
from webapp.farms.validation import check_fields

PREFIX = "bluecast_"  # recognisable where it leaks, and never a leading dash that a command would take for an option
MAX_REQUESTS_PER_MINUTE = 600


def add_device(*, farm: Farm, name: str, read_only: bool = False, created_by: User | None = None) -> tuple[Device, str]:
    """The device and its token, which cannot be had again. A name may repeat, so that a token can be replaced."""
    token = PREFIX + new_token()
    device = Device(
        farm=farm, name=tidy(name), read_only=read_only, token_hash=token_hash(token), created_by=created_by
    )
    check_fields(device)
    device.save()
    return device, token


def revoke(device: Device) -> None:
    Device.objects.filter(pk=device.pk, revoked_at=None).update(revoked_at=timezone.now())


def holder_of(token: str) -> Device | None:
    return Device.objects.select_related("farm").filter(token_hash=token_hash(token), revoked_at=None).first()


def admit(device: Device, now: datetime) -> bool:
    """Notes the contact, unless the token has used up this minute's requests.

    One conditional UPDATE, so that the limit holds across threads, processes and machines.
    """
    this_minute = Q(last_contact_at__gte=now.replace(second=0, microsecond=0))
    allowed = Device.objects.filter(pk=device.pk).exclude(
        this_minute, requests_that_minute__gte=MAX_REQUESTS_PER_MINUTE
    )
    requests = Case(When(this_minute, then=F("requests_that_minute") + 1), default=1)
    return bool(allowed.update(last_contact_at=now, requests_that_minute=requests))
