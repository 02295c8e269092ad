"""What people tell a forecast besides surveys and picks, and what it said.

A manager's word carries the day it was given, so that a forecast as of an earlier day does not know it.
"""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.farms.models import MAX_COVERAGE, MAX_ID_LENGTH, Block, Farm, Pick, Row, between, new_id
from webapp.farms.names import KEY_LENGTH

MAX_NOTE_LENGTH = 100
MAX_KEY_LENGTH = 200


class HarvestRules(models.Model):
    block = models.OneToOneField(Block, models.CASCADE, primary_key=True, related_name="+")
    changes = models.JSONField(default=dict)  # from the defaults of agronomy's Rules


class WorkRates(models.Model):
    farm = models.OneToOneField(Farm, models.CASCADE, primary_key=True, related_name="+")
    changes = models.JSONField(default=dict)  # from the defaults of agronomy's Rates


class Expectation(models.Model):
    """The newest one stands. One without a start withdraws those before it."""

    block = models.ForeignKey(Block, models.CASCADE, related_name="expectations")
    made_on = models.DateField()
    start = models.DateField(null=True, blank=True)
    kg = models.FloatField(null=True, blank=True)

    class Meta:
        ordering = ["made_on"]
        constraints = [models.UniqueConstraint(fields=["block", "made_on"], name="one_expectation_a_day")]


class PlanEdit(models.Model):
    """The newest one for a pick stands. One that changes nothing gives the pick back to the forecast."""

    block = models.ForeignKey(Block, models.CASCADE, related_name="plan_edits")
    number = models.PositiveSmallIntegerField()
    made_on = models.DateField()
    move_to = models.DateField(null=True, blank=True)
    skip = models.BooleanField(default=False)
    end = models.BooleanField(default=False)
    method = models.CharField(max_length=10, blank=True)  # empty: as the block's rule says

    class Meta:
        ordering = ["made_on", "number"]
        constraints = [models.UniqueConstraint(fields=["block", "number", "made_on"], name="one_plan_edit_a_day")]


class BlockedDays(models.Model):
    """Days without picking, in one block or on the whole farm."""

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="blocked_days")
    block = models.ForeignKey(Block, models.CASCADE, null=True, blank=True, related_name="+")
    first = models.DateField()
    last = models.DateField()
    reason = models.CharField(max_length=MAX_NOTE_LENGTH, blank=True)
    made_on = models.DateField()

    class Meta:
        ordering = ["first", "id"]


class PassEnd(models.Model):
    """The grower's word that this pick was the last of its pass."""

    pick = models.OneToOneField(Pick, models.CASCADE, primary_key=True, related_name="pass_end")


class FieldRecord(models.Model):
    block = models.ForeignKey(Block, models.CASCADE, related_name="+")
    day = models.DateField(_("date"))
    external_id = models.CharField(max_length=MAX_ID_LENGTH, default=new_id, editable=False)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["block", "external_id"], name="one_%(class)s_per_id")]


class Loss(FieldRecord):
    class Cause(models.TextChoices):
        BIRDS = "birds", _("Birds")
        RAIN = "rain", _("Rain")
        HEAT = "heat", _("Heat")
        HAIL = "hail", _("Hail or frost")
        OTHER = "other", _("Something else")

    cause = models.CharField(_("cause"), max_length=10, choices=Cause)
    share = models.FloatField(validators=between(0.001, 1))
    ripe_only = models.BooleanField(default=True)


class SamplePick(FieldRecord):
    """Marked bushes, photographed and then picked clean of ripe fruit.

    What the photos saw is looked up by row and day for each forecast: they may be uploaded, corrected or counted
    again after the weight is logged.
    """

    row = models.ForeignKey(Row, models.RESTRICT, related_name="+")
    bushes = models.FloatField(validators=between(0.1, MAX_COVERAGE))
    kg = models.FloatField(validators=between(0.001, 10_000))
    berry_g = models.FloatField(null=True, blank=True, validators=between(0.1, 25))


class CurrentForecast(models.Model):
    """A block's newest forecast, in three parts so that a page reads only what it shows. See `stored.py`."""

    block = models.OneToOneField(Block, models.CASCADE, primary_key=True, related_name="current_forecast")
    stamp = models.PositiveBigIntegerField(default=0)  # the block's evidence stamp that it followed
    expires_at = models.DateTimeField(default=timezone.now)  # the farm's midnight, or when a sibling outdated it
    tried_at = models.DateTimeField(null=True, blank=True)
    made_at = models.DateTimeField(null=True, blank=True)
    failed = models.BooleanField(default=False)
    cultivar = models.CharField(max_length=KEY_LENGTH, blank=True)  # as a key
    borrows = models.BooleanField(default=False)  # it has no calibration of its own, and takes its cultivar's
    replay_from = models.DateField(null=True, blank=True)  # the demo's past, for the worker to issue week by week
    format = models.PositiveSmallIntegerField(default=0)  # 0 until there is a forecast
    summary = models.JSONField(default=dict)
    detail = models.JSONField(default=dict)
    draws = models.JSONField(default=dict)


class IssuedForecast(models.Model):
    """What was said, never changed. Only its score follows the picks."""

    block = models.ForeignKey(Block, models.CASCADE, related_name="issued_forecasts", db_index=False)
    as_of = models.DateField()
    issued_at = models.DateTimeField(default=timezone.now)
    format = models.PositiveSmallIntegerField()
    said = models.JSONField()
    outcome = models.JSONField(null=True, blank=True)
    # Forecasts a day apart are near copies, so one a week goes into the track record's totals.
    tallied = models.BooleanField(default=False)

    class Meta:
        ordering = ["as_of", "id"]
        indexes = [
            models.Index(fields=["block", "as_of"], name="issued_block_day"),
            models.Index(fields=["block", "as_of"], condition=models.Q(tallied=True), name="issued_tallied"),
        ]


class FarmOutlook(models.Model):
    """A farm's turn with the workers, and the plan that was summed at the end of it."""

    farm = models.OneToOneField(Farm, models.CASCADE, primary_key=True, related_name="outlook")
    leased_until = models.DateTimeField(default=timezone.now)  # once past, when the farm was last served
    plan = models.JSONField(default=dict)
    plan_key = models.CharField(max_length=32, blank=True)  # of everything that the plan was summed from


class WeatherFeed(models.Model):
    """How fetching from Open-Meteo goes, for a farm that opted in."""

    class Problem(models.TextChoices):
        UNREACHABLE = "unreachable", _("Open-Meteo could not be reached. Bluecast keeps trying.")
        BUSY = "busy", _("Open-Meteo is busy, or its limit of requests is used up. Bluecast keeps trying.")
        KEY = "key", _("Open-Meteo did not accept the key. Check it below.")
        REFUSED = "refused", _("Open-Meteo refused the request. Check the farm's position below.")
        GARBLED = "garbled", _("Open-Meteo's answer held no temperatures that could be read. Bluecast keeps trying.")

    farm = models.OneToOneField(Farm, models.CASCADE, primary_key=True, related_name="+")
    api_key = models.CharField(max_length=MAX_KEY_LENGTH, blank=True)
    due_at = models.DateTimeField(default=timezone.now)
    fetched_at = models.DateTimeField(null=True, blank=True)
    problem = models.CharField(max_length=12, choices=Problem, blank=True)
