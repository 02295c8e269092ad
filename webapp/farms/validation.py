"""Checks that need no query, so that thousands of lines can be checked a second."""

import datetime as dt
import math
from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from webapp.farms.models import Block, Farm, Row

FIRST_YEAR = 1980  # an earlier date is a slip of the hand or a clock that was never set


def check_fields(thing: models.Model, only: Collection[str] = ()) -> None:
    """The model's own validators, plus the two values that pass them and that a database cannot hold."""
    fields = thing._meta.concrete_fields
    skipped = [field.name for field in fields if field.is_relation or (only and field.name not in only)]
    thing.clean_fields(exclude=skipped)
    for field in fields:
        value = getattr(thing, field.attname)
        if isinstance(value, float) and not math.isfinite(value):
            raise ValidationError({field.name: _("Enter a number.")})
        if isinstance(value, str) and "\0" in value:
            raise ValidationError({field.name: _("Null characters are not allowed.")})


def in_words(error: ValidationError) -> str:
    """One line for a terminal, a CSV line or a device, where no form shows which field is meant."""
    if not hasattr(error, "error_dict"):
        return " ".join(error.messages)
    return " ".join(f"{capfirst(field)}: {' '.join(messages)}" for field, messages in error.message_dict.items())


def check_place(farm_id: int, block: Block | None, row: Row | None) -> None:
    if block and block.farm_id != farm_id:
        raise ValidationError({"block": _("This block belongs to another farm.")})
    if row and (block is None or row.block_id != block.pk):
        raise ValidationError({"row": _("This row is not in the chosen block.")})


def check_day(farm: Farm, day: dt.date) -> None:
    if day > farm.today():
        raise ValidationError(_("%(day)s is in the future.") % {"day": day.isoformat()}, "future")
    if day.year < FIRST_YEAR:
        raise ValidationError(_("%(day)s is too long ago. Check the year.") % {"day": day.isoformat()}, "past")
