import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.farms.models import Block, Farm, Membership

MAX_NOTE_LENGTH = 4000


class Note(models.Model):
    """An agronomist's remark or advice, printed in the farm's report."""

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="notes")
    block = models.ForeignKey(Block, models.CASCADE, null=True, blank=True, related_name="notes")
    day = models.DateField(_("date"))
    text = models.TextField(_("note"), max_length=MAX_NOTE_LENGTH)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-day", "-id"]


class WeeklyMail(models.Model):
    """One person's wish for one farm's plan. It stays when turned off, so that turning it on again repeats no week."""

    membership = models.OneToOneField(Membership, models.CASCADE, primary_key=True, related_name="weekly_mail")
    wanted = models.BooleanField(default=True)
    language = models.CharField(max_length=8)  # that they read the site in, for a person who has not chosen one
    token = models.UUIDField(default=uuid.uuid4, unique=True)  # turns it off without signing in, and does nothing else
    sent_for = models.DateField(null=True, blank=True)  # a Monday
    due_at = models.DateTimeField(default=timezone.now)
    failed = models.BooleanField(default=False)
