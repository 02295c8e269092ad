"""Checks that need no query, so that thousands of lines can be checked a second."""

import math

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.text import capfirst
from django.utils.translation import gettext as _


def check_fields(thing: models.Model) -> None:
    """The model's own validators, plus the two values that pass them and that a database cannot hold."""
    fields = thing._meta.concrete_fields
    thing.clean_fields(exclude=[field.name for field in fields if field.is_relation])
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
