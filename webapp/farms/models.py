"""Everything is stored in kilograms, metres and °C; a farm's units apply only to what people see and type."""

import datetime as dt
import uuid
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone as clock
from django.utils.dates import MONTHS
from django.utils.translation import gettext_lazy as _

from webapp.farms.names import KEY_LENGTH, MAX_NAME_LENGTH
from webapp.farms.zones import is_southern, validate_zone

MAX_ID_LENGTH = 100
MAX_COVERAGE = 100_000  # bushes or metres in one observation; the longest rows hold a few thousand


def between(low: float, high: float) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


def new_id() -> str:
    return str(uuid.uuid4())


class Role(models.TextChoices):
    OWNER = "owner", _("Owner")
    MANAGER = "manager", _("Manager")
    AGRONOMIST = "agronomist", _("Agronomist")
    SCOUT = "scout", _("Scout")
    VIEWER = "viewer", _("Viewer")


class Named(models.Model):
    """`key` and `sort_key` follow the name; the services in `layout` set them."""

    name = models.CharField(_("name"), max_length=MAX_NAME_LENGTH)
    key = models.CharField(max_length=KEY_LENGTH, editable=False)
    sort_key = models.CharField(max_length=KEY_LENGTH, editable=False)

    class Meta:
        abstract = True
        ordering = ["sort_key", "id"]

    def __str__(self) -> str:
        return self.name


class Farm(Named):
    class Weight(models.TextChoices):
        KG = "kg", _("Kilograms")
        LB = "lb", _("Pounds")

    class Area(models.TextChoices):
        HA = "ha", _("Hectares and metres")
        ACRE = "ac", _("Acres and feet")

    class Temperature(models.TextChoices):
        C = "c", "°C"
        F = "f", "°F"

    timezone = models.CharField(_("time zone"), max_length=64, validators=[validate_zone])
    weight_unit = models.CharField(_("weight"), max_length=2, choices=Weight, default=Weight.KG)
    area_unit = models.CharField(_("area and length"), max_length=2, choices=Area, default=Area.HA)
    temperature_unit = models.CharField(_("temperature"), max_length=1, choices=Temperature, default=Temperature.C)
    latitude = models.FloatField(_("latitude"), null=True, blank=True, validators=between(-90, 90))
    longitude = models.FloatField(_("longitude"), null=True, blank=True, validators=between(-180, 180))
    # What one photo usually shows: asked once, then offered with every upload.
    photo_bushes = models.FloatField(_("bushes in a photo"), null=True, blank=True, validators=between(0.01, 1000))
    photo_metres = models.FloatField(_("metres in a photo"), null=True, blank=True, validators=between(0.01, 1000))
    fetch_weather = models.BooleanField(_("fetch weather from Open-Meteo"), default=False)
    simulated = models.BooleanField(default=False, editable=False)
    site_owned = models.BooleanField(default=False, editable=False)  # every administrator, now or later, is an owner
    created_at = models.DateTimeField(default=clock.now, editable=False)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def southern(self) -> bool:
        return is_southern(self.timezone) if self.latitude is None else self.latitude < 0

    def today(self) -> dt.date:
        return clock.localdate(timezone=self.zone)

    def noon(self, day: dt.date) -> dt.datetime:
        """The moment that stands for a day whose time is not known."""
        return dt.datetime.combine(day, dt.time(12), self.zone)


class Membership(models.Model):
    farm = models.ForeignKey(Farm, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(_("role"), max_length=12, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["farm", "user"], name="one_role_per_farm")]


class Invitation(models.Model):
    """A link that lets one person join a farm. It is deleted when used."""

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="invitations")
    role = models.CharField(_("role"), max_length=12, choices=Role)
    email = models.EmailField(_("email"), blank=True)
    token_hash = models.CharField(max_length=64, unique=True, editable=False)
    invited_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()


class ImportBatch(models.Model):
    """One imported file. What it added points here, so the import can be undone."""

    class Kind(models.TextChoices):
        ROWS = "rows", _("Rows")
        COUNTS = "counts", _("Counts")
        PICKS = "picks", _("Picks")
        WEATHER = "weather", _("Weather")

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="imports")
    kind = models.CharField(max_length=10, choices=Kind)
    file_name = models.CharField(max_length=255)
    added = models.PositiveIntegerField(default=0)
    changed = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    replaced = models.JSONField(default=list, blank=True)  # earlier values of the rows or days that it changed
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=clock.now)
    undone_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]


class Block(Named):
    class Habit(models.TextChoices):
        DECIDUOUS = "deciduous", _("Deciduous: one harvest a year")
        EVERGREEN = "evergreen", _("Evergreen: picked most of the year")

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="blocks")
    cultivar = models.CharField(_("cultivar"), max_length=MAX_NAME_LENGTH, blank=True)
    habit = models.CharField(_("habit"), max_length=10, choices=Habit, default=Habit.DECIDUOUS)
    plant_spacing_m = models.FloatField(_("plant spacing"), null=True, blank=True, validators=between(0.1, 10))
    row_spacing_m = models.FloatField(_("row spacing"), null=True, blank=True, validators=between(0.3, 20))
    # Empty means midwinter of the farm's hemisphere.
    season_start_month = models.PositiveSmallIntegerField(
        _("season starts in"), null=True, blank=True, choices=list(MONTHS.items())
    )
    geometry = models.JSONField(null=True, blank=True, editable=False)  # GeoJSON, WGS 84
    # Rises with every change to anything that a forecast reads.
    evidence_stamp = models.PositiveBigIntegerField(default=0, editable=False)
    batch = models.ForeignKey(
        ImportBatch, models.SET_NULL, null=True, blank=True, editable=False, related_name="blocks"
    )

    class Meta(Named.Meta):
        constraints = [models.UniqueConstraint(fields=["farm", "key"], name="one_block_per_name")]

    def season_start(self, day: dt.date) -> dt.date:
        """The first day of the season that `day` falls in."""
        month = self.season_start_month or (7 if self.farm.southern else 1)
        return dt.date(day.year - (day.month < month), month, 1)


class Row(Named):
    block = models.ForeignKey(Block, models.CASCADE, related_name="rows")
    plants = models.PositiveIntegerField(_("plants"), null=True, blank=True, validators=between(0, 1_000_000))
    length_m = models.FloatField(_("length"), null=True, blank=True, validators=between(0.1, MAX_COVERAGE))
    cultivar = models.CharField(_("cultivar"), max_length=MAX_NAME_LENGTH, blank=True)  # empty: the block's
    geometry = models.JSONField(null=True, blank=True, editable=False)  # GeoJSON, WGS 84
    batch = models.ForeignKey(ImportBatch, models.SET_NULL, null=True, blank=True, editable=False, related_name="rows")

    class Meta(Named.Meta):
        constraints = [models.UniqueConstraint(fields=["block", "key"], name="one_row_per_name")]


class Entry(models.Model):
    """A pick or an observation: known by an id, so that sending it twice stores it once."""

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="%(class)ss", db_index=False)
    block = models.ForeignKey(Block, models.CASCADE, related_name="%(class)ss", db_index=False)
    row = models.ForeignKey(Row, models.RESTRICT, null=True, blank=True, related_name="%(class)ss")
    day = models.DateField(_("date"))  # in the farm's time zone
    external_id = models.CharField(max_length=MAX_ID_LENGTH, default=new_id, editable=False)
    digest = models.CharField(max_length=32, blank=True, editable=False)  # of the content as it first arrived
    batch = models.ForeignKey(
        ImportBatch, models.SET_NULL, null=True, blank=True, editable=False, related_name="%(class)ss"
    )
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, editable=False, related_name="+"
    )
    created_at = models.DateTimeField(default=clock.now, editable=False)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["farm", "external_id"], name="one_%(class)s_per_id")]
        indexes = [models.Index(fields=["block", "day"], name="%(class)s_block_day")]


class Pick(Entry):
    """Fruit taken off a block. One pass through the block may be many picks over several days."""

    time = models.TimeField(_("time"), null=True, blank=True)
    kg = models.FloatField(_("weight picked"), validators=between(0, 10_000_000))
    berry_g = models.FloatField(_("berry weight in grams"), null=True, blank=True, validators=between(0.1, 25))
    pass_number = models.PositiveSmallIntegerField(_("pass"), null=True, blank=True, validators=between(1, 366))


class WeatherDay(models.Model):
    class Source(models.TextChoices):
        FARM = "farm", _("The farm's own records")
        OPEN_METEO = "open_meteo", "Open-Meteo"
        OUTLOOK = "outlook", _("Open-Meteo forecast")

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="weather", db_index=False)
    day = models.DateField(_("date"))
    tmin_c = models.FloatField(_("lowest temperature"), validators=between(-60, 60))
    tmax_c = models.FloatField(_("highest temperature"), validators=between(-60, 60))
    source = models.CharField(max_length=10, choices=Source, default=Source.FARM)
    batch = models.ForeignKey(ImportBatch, models.SET_NULL, null=True, blank=True, related_name="weather")

    class Meta:
        ordering = ["day"]
        constraints = [models.UniqueConstraint(fields=["farm", "day"], name="one_weather_per_day")]
