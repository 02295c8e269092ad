"""Uploaded sheets that wait for a person to confirm them."""

import uuid
from datetime import timedelta

from django.core.files import File
from django.utils import timezone

from webapp.accounts.models import User
from webapp.farms.models import Farm
from webapp.reports.models import Draft

KEPT_FOR = timedelta(days=1)


def keep(*, farm: Farm, kind: str, file: "File[bytes]", user: User) -> Draft:
    draft = Draft(farm=farm, kind=kind, name=file.name or "", created_by=user)
    draft.file.save(f"farms/{farm.pk}/drafts/{uuid.uuid4()}", file)
    return draft


def discard(draft: Draft) -> None:
    draft.file.delete(save=False)
    draft.delete()


def discard_abandoned() -> None:
    for draft in Draft.objects.filter(created_at__lt=timezone.now() - KEPT_FOR):
        discard(draft)
