from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.farms.models import Farm
from webapp.surveys.models import SET_UP_LENGTH

# Judgement: a cart may stay out of reach over a weekend, and a minute cannot move a survey past a pick.
SILENT_AFTER = timedelta(days=3)
CLOCK_TOLERANCE = timedelta(minutes=1)


class Device(models.Model):
    """The holder of one token: a counting unit, or with `read_only` a script."""

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="devices")
    name = models.CharField(_("name"), max_length=SET_UP_LENGTH)  # its observations carry this as their camera
    read_only = models.BooleanField(default=False)
    token_hash = models.CharField(max_length=64, unique=True, editable=False)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True, blank=True)

    last_contact_at = models.DateTimeField(null=True, blank=True)
    requests_that_minute = models.PositiveIntegerField(default=0)
    # As the device last reported them.
    backlog = models.PositiveIntegerField(null=True, blank=True)
    model = models.CharField(max_length=SET_UP_LENGTH, blank=True)
    clock_error_s = models.FloatField(null=True, blank=True)  # ahead of the server if positive

    class Meta:
        ordering = ["name", "id"]

    @property
    def silent(self) -> bool:
        last_heard = self.last_contact_at or self.created_at
        return not (self.read_only or self.revoked_at) and timezone.now() - last_heard > SILENT_AFTER

    @property
    def clock_is_off(self) -> bool:
        return abs(self.clock_error_s or 0) > CLOCK_TOLERANCE.total_seconds()
