from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from webapp.farms.models import MAX_COVERAGE, Block, Entry, Farm, Row, between

SET_UP_LENGTH = 100
REFUSAL_LENGTH = 500

UNSORTED = Q(block=None) | Q(day=None)
FLAGGED = ~Q(flag="") & Q(flag_dismissed=False, excluded=False)
UNREVIEWED = Q(certainty__isnull=False, reviewed_at=None, excluded=False)
QUEUE_COLUMNS = ["certainty", "id", "flag", "flag_dismissed"]  # with the flag, the index alone can count the queue


class Source(models.TextChoices):
    PHOTO = "photo", _("Photo")
    VIDEO = "video", _("Video")
    DEVICE = "device", _("Device")
    HAND = "hand", _("Hand count")


class Covering(models.Model):
    """How much of the hedge was seen, and from where. Unknown coverage counts toward shares only."""

    bushes = models.FloatField(_("bushes"), null=True, blank=True, validators=between(0.01, MAX_COVERAGE))
    metres = models.FloatField(_("metres of row"), null=True, blank=True, validators=between(0.01, MAX_COVERAGE))
    time_known = models.BooleanField(default=True)  # when only the day is known, the time is the farm's noon
    offset_known = models.BooleanField(default=True)  # false for a wall-clock time, read in the farm's zone
    camera = models.CharField(max_length=SET_UP_LENGTH, blank=True)  # or the device's name
    latitude = models.FloatField(null=True, blank=True)
    longitude = models.FloatField(null=True, blank=True)

    class Meta:
        abstract = True


class DetectorModel(models.Model):
    """A model that a farm uploaded. A farm with none active uses the starter model."""

    class Trial(models.TextChoices):
        WAITING = "waiting"
        PASSED = "passed"
        REFUSED = "refused"

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="detector_models")
    name = models.CharField(max_length=SET_UP_LENGTH)
    sha256 = models.CharField(max_length=64)
    onnx = models.FileField(max_length=255)
    manifest = models.JSONField()
    trial = models.CharField(max_length=7, choices=Trial, default=Trial.WAITING)
    refusal = models.CharField(max_length=REFUSAL_LENGTH, blank=True)
    active = models.BooleanField(default=False)
    sight = models.FloatField(default=1)  # berries that it finds for each one of the starter's, in this farm's photos
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    uploaded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["farm", "sha256"], name="one_model_per_content"),
            models.UniqueConstraint(fields=["farm"], condition=Q(active=True), name="one_active_model"),
        ]


class Changeover(models.Model):
    """A farm on its way to another model, which becomes active once it has re-analysed every photo."""

    farm = models.OneToOneField(Farm, models.CASCADE, related_name="changeover")
    model = models.ForeignKey(DetectorModel, models.CASCADE, null=True, related_name="+")  # empty: the starter
    despite_failures = models.BooleanField(default=False)


class Upload(Covering):
    """A photo or video, known by its content. It counts once it has a place, a date and a finished analysis."""

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="%(class)ss")
    sha256 = models.CharField(max_length=64)
    name = models.CharField(max_length=255)
    size_bytes = models.PositiveBigIntegerField(default=0)
    width = models.PositiveIntegerField(default=0)  # upright
    height = models.PositiveIntegerField(default=0)
    captured_at = models.DateTimeField(null=True, blank=True)
    day = models.DateField(null=True, blank=True)  # of captured_at, in the farm's time zone
    # The analysis that is shown and counted. During a re-analysis it stays on the old one.
    analysis = models.ForeignKey("Analysis", models.SET_NULL, null=True, blank=True, related_name="+")
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    uploaded_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["farm", "sha256"], name="one_%(class)s_per_content")]
        indexes = [models.Index(fields=["farm", "day"], name="%(class)s_farm_day")]


class Photo(Upload):
    block = models.ForeignKey(Block, models.CASCADE, null=True, blank=True, related_name="photos")
    row = models.ForeignKey(Row, models.RESTRICT, null=True, blank=True, related_name="photos")
    original = models.FileField(max_length=255)
    preview = models.FileField(max_length=255)  # upright sRGB JPEGs, whatever the original is
    thumbnail = models.FileField(max_length=255)
    flag = models.CharField(max_length=20, blank=True)  # why it should be retaken; a flagged photo does not count
    flag_dismissed = models.BooleanField(default=False)
    excluded = models.BooleanField(default=False)
    reviewed_at = models.DateTimeField(null=True, blank=True)
    # Copies from the analysis that is shown, because an index cannot span two tables. Empty until it is counted.
    certainty = models.FloatField(null=True, blank=True)  # 0 where no berry was found
    model_sha256 = models.CharField(max_length=64, blank=True)

    class Meta(Upload.Meta):
        # SQLite chooses among these by the statistics that migration 0002 gives it. Rebuilding the table drops them.
        indexes = [
            models.Index(fields=["farm", "day", "id"], name="photo_farm_day"),
            models.Index(fields=["block", "day", "id"], name="photo_block_day"),
            models.Index(fields=["farm", "model_sha256"], name="photo_farm_model"),
            models.Index(fields=["farm", *QUEUE_COLUMNS], condition=UNREVIEWED, name="photo_farm_queue"),
            models.Index(fields=["block", *QUEUE_COLUMNS], condition=UNREVIEWED, name="photo_block_queue"),
            models.Index(fields=["farm", "uploaded_at"], condition=~Q(flag=""), name="photo_flagged"),
            models.Index(fields=["farm", "day", "id", "flag"], condition=FLAGGED, name="photo_flagged_day"),
            models.Index(fields=["farm", "day", "id"], condition=UNSORTED, name="photo_unsorted"),
            models.Index(fields=["farm", "day", "id"], condition=Q(excluded=True), name="photo_excluded"),
            models.Index(fields=["farm"], condition=Q(reviewed_at__isnull=False), name="photo_reviewed"),
        ]


class Video(Upload):
    """One recording, in one file or several. Its stretches say which rows it shows."""

    duration_s = models.FloatField(default=0)
    # As given with the upload: the row where no label is in view, and with bushes and metres what is seen of each.
    row = models.ForeignKey(Row, models.SET_NULL, null=True, blank=True, related_name="+")
    whole_row = models.BooleanField(default=False)
    dated_by_hand = models.BooleanField(default=False)
    marked_by_hand = models.BooleanField(default=False)  # a person's marks outlast every new analysis


class VideoFile(models.Model):
    """A file from a camera, kept as the chunks that it came in. Until all are here it belongs to no video."""

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="video_files", db_index=False)
    video = models.ForeignKey(Video, models.CASCADE, null=True, blank=True, related_name="files")
    name = models.CharField(max_length=255)
    size_bytes = models.PositiveBigIntegerField()
    chunk_bytes = models.PositiveIntegerField()
    fingerprint = models.CharField(max_length=64)
    series = models.CharField(max_length=6, blank=True)  # what the names of a GoPro's chapters share
    chapter = models.PositiveSmallIntegerField(default=1)
    duration_s = models.FloatField(default=0)
    camera_time = models.CharField(max_length=32, blank=True)  # ISO 8601; a wall-clock time has no offset
    damaged = models.BooleanField(default=False)  # so that sending it again replaces it
    touched_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["chapter", "id"]
        constraints = [models.UniqueConstraint(fields=["farm", "fingerprint"], name="one_video_file_per_content")]


class Chunk(models.Model):
    video_file = models.ForeignKey(VideoFile, models.CASCADE, related_name="chunks", db_index=False)
    index = models.PositiveIntegerField()
    file = models.FileField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["video_file", "index"], name="one_chunk_per_index")]


class Stretch(models.Model):
    """The footage from one mark to the next. With neither a row nor `headland`, it waits to be given a row."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="stretches")
    start_s = models.FloatField()
    end_s = models.FloatField()
    row = models.ForeignKey(Row, models.SET_NULL, null=True, blank=True, related_name="+")
    headland = models.BooleanField(default=False)
    label = models.CharField(max_length=255, blank=True)  # a QR label in view that names no row of this farm
    # What is seen of the row, in all of its stretches together. The first one's answer holds.
    whole_row = models.BooleanField(default=False)
    bushes = models.FloatField(null=True, blank=True, validators=between(0.01, MAX_COVERAGE))
    metres = models.FloatField(null=True, blank=True, validators=between(0.01, MAX_COVERAGE))
    too_short = models.BooleanField(default=False)  # to be the whole row, as it is said to be
    immature = models.PositiveIntegerField(default=0)
    semi_ripe = models.PositiveIntegerField(default=0)
    ripe = models.PositiveIntegerField(default=0)
    views = models.FloatField(default=0)  # new ground, in frame widths

    class Meta:
        ordering = ["start_s"]

    @property
    def berries(self) -> int:
        return self.immature + self.semi_ripe + self.ripe


class Analysis(models.Model):
    """One model's look at one photo or video: first the job, then its result."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Counting")
        DONE = "done", _("Counted")
        FAILED = "failed", _("Failed")

    class Lane(models.TextChoices):
        PHOTO = "photo"
        VIDEO = "video"

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="analyses", db_index=False)
    photo = models.ForeignKey(Photo, models.CASCADE, null=True, blank=True, related_name="analyses")
    video = models.ForeignKey(Video, models.CASCADE, null=True, blank=True, related_name="analyses")
    detector = models.ForeignKey(DetectorModel, models.RESTRICT, null=True, blank=True, related_name="analyses")

    lane = models.CharField(max_length=5, choices=Lane, default=Lane.PHOTO)
    state = models.CharField(max_length=7, choices=State, default=State.WAITING)
    background = models.BooleanField(default=False)  # a re-analysis gives way to new surveys
    attempts = models.PositiveSmallIntegerField(default=0)
    claim = models.UUIDField(null=True, blank=True)
    due_at = models.DateTimeField(default=timezone.now)  # waiting: not before; running: when the lease ends
    queued_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    progress = models.FloatField(default=0)
    failure = models.CharField(max_length=30, blank=True)  # a code that `reasons.explain` puts into words

    model = models.CharField(max_length=SET_UP_LENGTH, blank=True)
    model_sha256 = models.CharField(max_length=64, blank=True)
    berries = models.JSONField(default=list, blank=True)  # as Berries.to_json, in the upright original's pixels
    immature = models.PositiveIntegerField(null=True, blank=True)
    semi_ripe = models.PositiveIntegerField(null=True, blank=True)
    ripe = models.PositiveIntegerField(null=True, blank=True)
    certainty = models.FloatField(null=True, blank=True)  # the berries' mean score; the review queue starts low
    details = models.JSONField(default=dict, blank=True)  # a video's counts along the row

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["photo", "detector"], name="one_photo_analysis_per_model"),
            models.UniqueConstraint(fields=["video", "detector"], name="one_video_analysis_per_model"),
            models.UniqueConstraint(fields=["photo"], condition=Q(detector=None), name="one_photo_starter_analysis"),
            models.UniqueConstraint(fields=["video"], condition=Q(detector=None), name="one_video_starter_analysis"),
        ]
        indexes = [
            models.Index(fields=["state", "lane", "farm", "background", "id"], name="analysis_queue"),
            models.Index(fields=["farm", "lane", "started_at"], name="analysis_last_served"),
            models.Index(fields=["farm", "state", "certainty"], name="analysis_farm_state"),
        ]

    @property
    def shown_state(self) -> str:
        """A photo keeps its counts while a new starter analyses it again, and if that fails."""
        return self.state if self.immature is None else self.State.DONE


class VideoPicture(models.Model):
    """A sample frame with its tracks, or a sheet of the timeline's stills."""

    analysis = models.ForeignKey(Analysis, models.CASCADE, related_name="pictures")
    file = models.FileField(max_length=255)
    seconds = models.FloatField(null=True, blank=True)  # of a sample frame; a sheet has none

    class Meta:
        ordering = ["id"]


class Review(models.Model):
    """A person's correction of a photo. All are kept; the newest one that has berries is what counts."""

    class Action(models.TextChoices):
        CORRECTED = "corrected", _("Corrected the berries")
        EXCLUDED = "excluded", _("Excluded the photo")
        INCLUDED = "included", _("Counted the photo again")

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="reviews")
    action = models.CharField(max_length=10, choices=Action, default=Action.CORRECTED)
    berries = models.JSONField(default=list, blank=True)
    added = models.PositiveIntegerField(default=0)
    removed = models.PositiveIntegerField(default=0)
    restaged = models.PositiveIntegerField(default=0)
    merged = models.BooleanField(default=False)  # with a correction that was saved while this one was being made
    model = models.CharField(max_length=SET_UP_LENGTH, blank=True)  # whose result was corrected
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]


class Observation(Entry, Covering):
    """Berries counted at one place and time, by any means. Write these only through `observations.py`.

    Where `metres` is set, `bushes` is worked out from it and the row's spacing.
    """

    captured_at = models.DateTimeField()
    source = models.CharField(max_length=6, choices=Source)
    immature = models.PositiveIntegerField(_("immature"))
    semi_ripe = models.PositiveIntegerField(_("semi-ripe"))
    ripe = models.PositiveIntegerField(_("ripe"))
    model = models.CharField(max_length=SET_UP_LENGTH, blank=True)  # with source and camera: the set-up
    flag = models.CharField(max_length=20, blank=True)  # flagged ones are exported, marked, and never counted
    photo = models.OneToOneField(Photo, models.CASCADE, null=True, blank=True, related_name="observation")
    video = models.ForeignKey(Video, models.CASCADE, null=True, blank=True, related_name="observations")
    berries = models.JSONField(null=True, blank=True)  # where a device sent single berries
    picture = models.FileField(max_length=255, blank=True)  # where a device attached one

    class Meta(Entry.Meta):
        indexes = [
            *Entry.Meta.indexes,
            models.Index(fields=["farm", "source", "camera", "id"], name="observation_by_source"),
            models.Index(fields=["farm", "source", "day", "id"], condition=Q(source="hand"), name="hand_counts_by_day"),
        ]


class Totals(models.Model):
    """Sums over one day's unflagged observations from one source, recomputed and never incremented."""

    block = models.ForeignKey(Block, models.CASCADE, related_name="+", db_index=False)
    day = models.DateField()
    source = models.CharField(max_length=6, choices=Source)
    samples = models.PositiveIntegerField()
    # Every berry seen. These give shares; they grow with the number of photos, so they are not fruit load.
    immature = models.PositiveBigIntegerField()
    semi_ripe = models.PositiveBigIntegerField()
    ripe = models.PositiveBigIntegerField()
    # From the samples whose coverage is known; empty when there are none.
    bushes = models.FloatField(null=True)
    immature_per_bush = models.FloatField(null=True)
    semi_ripe_per_bush = models.FloatField(null=True)
    ripe_per_bush = models.FloatField(null=True)
    counted_by = models.JSONField(default=list)  # each `model` of its observations once, in no order

    class Meta:
        abstract = True

    @property
    def berries(self) -> int:
        return self.immature + self.semi_ripe + self.ripe

    @property
    def ripe_share(self) -> float | None:
        return self.ripe / self.berries if self.berries else None

    @property
    def per_bush(self) -> float | None:
        stages = [self.immature_per_bush, self.semi_ripe_per_bush, self.ripe_per_bush]
        return sum(stage or 0 for stage in stages) if self.bushes else None


class RowDay(Totals):
    row = models.ForeignKey(Row, models.CASCADE, null=True, related_name="days", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["row", "day", "source"], name="one_total_per_row_day")]
        indexes = [models.Index(fields=["block", "day"], name="rowday_block_day")]


class BlockDay(Totals):
    """The same sums over a whole block, so that farm-wide pages read one line per survey."""

    rows = models.PositiveIntegerField()  # how many were sampled

    class Meta:
        constraints = [models.UniqueConstraint(fields=["block", "day", "source"], name="one_total_per_block_day")]
        indexes = [models.Index(fields=["block", "source", "day"], name="blockday_by_source")]
