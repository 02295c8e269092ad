"""A simulated farm of any size, written by bulk SQL on SQLite or PostgreSQL. Import it after `django.setup()`.

It has three seasons of surveys, the last in mid-harvest. One block in five is photographed and the others are counted
by a device. Counts follow a plain ramp, and forecasts are copies of a few real ones: both are here for their bulk.
"""

import datetime as dt
import io
import json
import math
import uuid
from dataclasses import asdict
from functools import cache
from typing import Any

from django.core.files.base import ContentFile
from django.db import connection, models, transaction
from django.utils import timezone
from PIL import Image

from detection.berries import STAGES
from detection.inference.manifest import STARTER, load_manifest
from detection.inference.recording import TICKS_PER_SECOND, Recording
from detection.painter import paint_bush
from webapp.accounts.models import User
from webapp.agronomy.forecasting import forecast
from webapp.agronomy.results import Forecast
from webapp.agronomy.rules import Rates
from webapp.agronomy.simulator import Orchard, simulate
from webapp.dashboards.models import Note, WeeklyMail
from webapp.dashboards.views.positions import DRAFT_KIND
from webapp.devices.models import Device
from webapp.devices.tokens import add_device
from webapp.farms import layout, people
from webapp.farms.models import Block, Farm, ImportBatch, Membership, Pick, Role, Row, WeatherDay
from webapp.forecasts import planning, stored, track_record
from webapp.forecasts.demo_positions import lay_out
from webapp.forecasts.models import CurrentForecast, IssuedForecast, Loss, SamplePick
from webapp.forecasts.plans import keep_plan
from webapp.reports import drafts
from webapp.surveys.models import Analysis, BlockDay, Observation, Photo, RowDay, Video
from webapp.surveys.observations import check_observation, record_observations
from webapp.surveys.photos import accept_photo
from webapp.surveys.reviews import save_review

SEASONS, SEASON_DAYS = 3, 84
FEWEST_SAMPLES = 4  # of a row at one visit; once the visits are daily, a larger farm takes more
PHOTOGRAPHED_EVERY = 5
BERRIES_IN_A_PHOTO = 200
VIDEO_S = 90
CULTIVARS = ("Duke", "Draper", "Liberty", "Aurora", "Legacy", "Ventura")
FIRST_PICKS = (-15, -8, 4)  # days from today, in the forecasts that are copied


@transaction.atomic
def build(owner: User, *, name: str = "Large farm", blocks: int = 50, rows: int = 40, observations: int) -> Farm:
    """`rows` are in each block. The observations are rounded up to whole visits of the farm."""
    farm = layout.create_farm(name=name, timezone="America/Los_Angeles", owner=owner, simulated=True, photo_bushes=1)
    today = farm.today()
    for number in range(blocks):
        cultivar = CULTIVARS[number % len(CULTIVARS)]
        month = (today.month + 5) % 12 + 1  # half a year away, so that no season is cut in two
        block = layout.create_block(farm=farm, name=f"Block {number + 1}", cultivar=cultivar, season_start_month=month)
        layout.add_rows(block=block, first=1, last=rows, plants=120, length_m=108)
    lay_out(farm, across=math.ceil(math.sqrt(blocks)))
    each_row = math.ceil(observations / (blocks * rows))
    samples = max(FEWEST_SAMPLES, math.ceil(each_row / (SEASONS * SEASON_DAYS)))
    _surveys(farm, math.ceil(each_row / samples), samples)
    _records(farm, owner)
    _one_of_each(farm, owner)
    give_forecasts(farm, with_past=True)
    return farm


def _insert(model: type[models.Model], sql: dict[str, str], source: str, /, **values: Any) -> None:
    """INSERT ... SELECT. A field takes its expression in `sql`, or else its entry in `values`, or else its default."""
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    constants = [
        field.get_db_prep_save(values.get(field.name, field.get_default()), connection)
        for field in fields
        if field.name not in sql
    ]
    columns = ", ".join(connection.ops.quote_name(field.column) for field in fields)
    selected = ", ".join(sql.get(field.name, "%s") for field in fields)
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {model._meta.db_table} ({columns}) SELECT {selected} FROM {source}", constants)


def _surveys(farm: Farm, visits: int, samples: int) -> None:
    today, in_season = farm.today(), math.ceil(visits / SEASONS)
    calendar = []
    for visit in range(visits):
        season, number = divmod(visit, in_season)
        ago = number * SEASON_DAYS // in_season
        day = today - dt.timedelta(1 + ago + 365 * season)
        moment = connection.ops.adapt_datetimefield_value(farm.noon(day))
        calendar.append((visit, connection.ops.adapt_datefield_value(day), moment, max(60 - ago, 0)))
    moment_type = models.DateTimeField().db_type(connection)
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TEMPORARY TABLE visit (n integer, day date, moment {moment_type}, ripe integer)")
        cursor.executemany("INSERT INTO visit VALUES (%s, %s, %s, %s)", calendar[::-1])
        cursor.execute("CREATE TEMPORARY TABLE sample (n integer)")
        cursor.executemany("INSERT INTO sample VALUES (%s)", [(number,) for number in range(samples)])

    ids = list(farm.blocks.values_list("pk", flat=True))
    photographed = ", ".join(map(str, ids[::PHOTOGRAPHED_EVERY]))
    everywhere = f"visit v CROSS JOIN farms_row r CROSS JOIN sample s WHERE r.block_id IN ({', '.join(map(str, ids))})"
    by_hand = "(r.name = '1' AND s.n = 0)"
    is_photo = f"(r.block_id IN ({photographed}) AND NOT {by_hand})"
    key = "(r.id || '-' || v.n || '-' || s.n)"
    where = {"block": "r.block_id", "row": "r.id", "day": "v.day", "captured_at": "v.moment"}

    # Every photo shows the same picture and has the same berries. Only the newest few hundred store them all.
    first, weights = _photo(farm), load_manifest(STARTER).sha256
    files = {name: getattr(first, name).name for name in ("original", "preview", "thumbnail")}
    flag = "CASE WHEN (CAST(r.name AS INTEGER) + v.n + s.n) %% 101 = 3 THEN 'blurred' ELSE '' END"
    _insert(
        Photo,
        where | {"sha256": key, "name": f"{key} || '.jpg'", "uploaded_at": "v.moment", "flag": flag},
        f"{everywhere} AND {is_photo} ORDER BY v.day, r.id",
        **{"farm": farm.pk, "bushes": 1, "width": first.width, "height": first.height} | files,
    )
    _insert(
        Analysis,
        {"photo": "id", "certainty": "0.5 + (id %% 97) / 200.0", "started_at": "uploaded_at"}
        | {"immature": "120 + id %% 41", "semi_ripe": "id %% 17", "ripe": "id %% 53", "finished_at": "uploaded_at"},
        f"surveys_photo WHERE farm_id = {farm.pk} AND id <> {first.pk} ORDER BY id",
        farm=farm.pk,
        state=Analysis.State.DONE,
        model="simulated",
        model_sha256=weights,
        progress=1,
    )
    photos = farm.photos.exclude(pk=first.pk)
    shown = Analysis.objects.filter(photo=models.OuterRef("pk"))
    photos.update(analysis=shown.values("pk"), certainty=shown.values("certainty"), model_sha256=weights)
    berry = {"box": [10, 20, 52, 61], "stage": "ripe", "score": 0.91}
    newest = photos.order_by("-pk").values("pk")[:300]
    Analysis.objects.filter(photo__in=newest).update(berries=[berry] * BERRIES_IN_A_PHOTO)
    first.analyses.update(state=Analysis.State.FAILED, failure="damaged", immature=None, semi_ripe=None, ripe=None)

    constants = {"farm": farm.pk, "bushes": 1, "model": "simulated"}
    _insert(
        Observation,
        {name: f"p.{Photo._meta.get_field(name).column}" for name in (*where, "flag")}
        | {"photo": "p.id", "external_id": "p.sha256"}
        | {stage: f"a.{stage}" for stage in STAGES},
        f"surveys_photo p JOIN surveys_analysis a ON a.id = p.analysis_id WHERE p.farm_id = {farm.pk}"
        f" AND p.id <> {first.pk}",
        **constants,
        source="photo",
    )
    _insert(
        Observation,
        where
        | {"external_id": key, "source": f"CASE WHEN {by_hand} THEN 'hand' ELSE 'device' END"}
        | {"immature": "200 - 2 * v.ripe + (r.id * 7 + s.n) %% 60", "semi_ripe": "v.ripe / 3 + s.n"}
        | {"ripe": "v.ripe * (10 + r.id %% 13 + r.block_id %% 9) / 16"},
        f"{everywhere} AND NOT {is_photo}",
        **constants,
        camera="Cart 1",
    )
    totals = {"block": "block_id", "day": "day", "source": "source", "bushes": "SUM(bushes)"}
    totals |= {stage: f"SUM({stage})" for stage in STAGES}
    totals |= {f"{stage}_per_bush": f"SUM({stage}) / SUM(bushes)" for stage in STAGES}
    of_farm = f"block_id IN ({', '.join(map(str, ids))})"
    _insert(
        RowDay,
        totals | {"row": "row_id", "samples": "COUNT(*)"},
        f"surveys_observation WHERE {of_farm} AND flag = '' GROUP BY block_id, day, source, row_id",
        counted_by=["simulated"],
    )
    _insert(
        BlockDay,
        totals | {"rows": "COUNT(*)", "samples": "SUM(samples)"},
        f"surveys_rowday WHERE {of_farm} GROUP BY block_id, day, source",
        counted_by=["simulated"],
    )
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE visit")
        cursor.execute("DROP TABLE sample")


def _photo(farm: Farm) -> Photo:
    """One that came in as photos do, and is still without a block or a date."""
    file = io.BytesIO()
    Image.fromarray(paint_bush(0, width=480, height=360, berries=12)[0]).save(file, "JPEG")
    file.seek(0)
    return accept_photo(farm=farm, file=file, name="bush.jpg").photo


def _records(farm: Farm, owner: User) -> None:
    """All that pages list besides surveys, in numbers that follow the number of blocks."""
    today, blocks = farm.today(), list(farm.blocks.all())
    rows = {row.block_id: row for row in Row.objects.filter(block__farm=farm, name="1")}
    days = [today - dt.timedelta(365 * season + 7 * week + 1) for season in range(SEASONS) for week in range(6)]
    loads = [(block, day) for block in blocks for day in days for _load in range(min(len(blocks), 10))]
    Pick.objects.bulk_create(Pick(farm=farm, block=block, day=day, kg=240, created_by=owner) for block, day in loads)
    WeatherDay.objects.bulk_create(
        WeatherDay(farm=farm, day=today - dt.timedelta(ago), tmin_c=11 + ago % 5, tmax_c=24 + ago % 7)
        for ago in range(1, 22 * len(blocks))
    )
    for number, block in enumerate(blocks, start=1):
        row, mine = rows[block.pk], {"day": days[0], "block": block}
        Loss.objects.create(**mine, cause=Loss.Cause.BIRDS, share=0.05, created_by=owner)
        SamplePick.objects.create(**mine, row=row, bushes=3, kg=2.5, created_by=owner)
        Note.objects.create(**mine, farm=farm, author=owner, text="Simulated note. " * 12)
        ImportBatch.objects.create(farm=farm, kind="picks", file_name=f"{block}.csv", created_by=owner)
        planning.block_out(farm, block=block, first=today + dt.timedelta(40), last=today + dt.timedelta(41))
        add_device(farm=farm, name=f"Cart {number}")
        scout = User.objects.create_user(f"scout-{farm.pk}-{number}@example.org")
        Membership.objects.create(farm=farm, user=scout, role=Role.SCOUT)
        people.invite(farm=farm, role=Role.VIEWER, invited_by=owner)
        _video(farm, row, days[0])
    Device.objects.filter(farm=farm).update(last_contact_at=timezone.now())
    Device.objects.filter(farm=farm, name="Cart 2").update(last_contact_at=timezone.now() - dt.timedelta(5))
    planning.set_rates(farm, Rates(crew_size=10))
    WeeklyMail.objects.create(membership=farm.memberships.get(user=owner), language="en", wanted=False)
    _drafts(farm, owner)


def _video(farm: Farm, row: Row, day: dt.date) -> None:
    """As a worker leaves one, less its pictures and its bytes."""
    when = {"day": day, "captured_at": farm.noon(day), "duration_s": VIDEO_S}
    video = Video.objects.create(farm=farm, name=f"{row.block_id}.mp4", sha256=str(row.pk), **when)
    video.files.create(farm=farm, name=video.name, size_bytes=0, chunk_bytes=1, fingerprint=video.sha256)
    ticks = {tick: [3, 0, 1] for tick in range(VIDEO_S * TICKS_PER_SECOND)}
    recording = Recording(1920, 1080, VIDEO_S, ticks=ticks, path=[(0, 0), (VIDEO_S, 80)])
    details = {"recording": recording.to_json(), "strip": {}}
    video.analysis = video.analyses.create(farm=farm, lane="video", state=Analysis.State.DONE, details=details)
    video.save()
    video.stretches.create(start_s=0, end_s=VIDEO_S, row=row, **recording.counts())
    seen = Observation(farm=farm, block=row.block, row=row, day=day, source="video", video=video, **recording.counts())
    check_observation(seen)
    record_observations(farm, [seen])


def _one_of_each(farm: Farm, owner: User) -> None:
    """So that every address has something behind it: a review, a model, and pictures from a video and a device."""
    photo = farm.photos.filter(flag="").exclude(row=None).latest("pk")
    save_review(photo=photo, berries=[{"box": [10, 20, 52, 61], "stage": "ripe"}], author=owner)
    manifest = asdict(load_manifest(STARTER))
    farm.detector_models.create(name="Simulated", sha256=manifest["sha256"], manifest=manifest, trial="passed")
    farm.videos.earliest("pk").analysis.pictures.create(file=photo.preview.name, seconds=1)
    sent = farm.observations.filter(source="device").latest("pk")
    sent.external_id, sent.picture = str(uuid.uuid4()), photo.preview.name
    sent.save()


def _drafts(farm: Farm, owner: User) -> None:
    features = [
        {"type": "Feature", "geometry": geometry, "properties": {"block": block, "row": name}}
        for block, name, geometry in Row.objects.filter(block__farm=farm).values_list("block__name", "name", "geometry")
    ]
    positions = json.dumps({"type": "FeatureCollection", "features": features})
    picks = f"date,block,kg\n{farm.today()},Block 1,12\n"
    for kind, text in ((DRAFT_KIND, positions), ("picks", picks)):
        drafts.keep(farm=farm, kind=kind, file=ContentFile(text.encode(), kind), user=owner)


@cache
def _forecasts(today: dt.date, first_pick: int, rows: int) -> tuple[Forecast, Forecast]:
    """Today's, and one from before the first pick."""
    evidence = simulate(2, today + dt.timedelta(first_pick), Orchard(rows=rows, photos_per_row=2)).evidence
    return forecast(evidence, today), forecast(evidence, today + dt.timedelta(min(first_pick, 0) - 5))


def give_forecasts(farm: Farm, *, with_past: bool = False) -> None:
    """Brings every block up to today. The past is a forecast for each day of each season, scored where it can be."""
    today, blocks = farm.today(), list(Block.objects.filter(farm=farm).defer("geometry"))
    rows, days = blocks[0].rows.count(), min(SEASON_DAYS, 2 * len(blocks))
    for number, block in enumerate(blocks):
        now, before = _forecasts(today, FIRST_PICKS[number % min(len(FIRST_PICKS), rows // 4 + 1)], rows)
        summary, detail, draws = stored.split(now)
        parts = {"summary": summary, "detail": detail, "draws": draws, "format": stored.FORMAT}
        fresh = {
            "stamp": block.evidence_stamp,
            "made_at": timezone.now(),
            "expires_at": farm.noon(today) + dt.timedelta(1),
        }
        CurrentForecast.objects.update_or_create(block=block, defaults=parts | fresh)
        if with_past:
            track_record.issue(block, before, farm.noon(before.as_of))
            track_record.rescore(block, now)
            _repeat(block.issued_forecasts.get(), days)
    keep_plan(farm)


def _repeat(issued: IssuedForecast, days: int) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(
            "INSERT INTO forecasts_issuedforecast (block_id, as_of, issued_at, format, said, outcome, tallied)"
            " SELECT block_id, %s, issued_at, format, said, outcome, tallied AND %s FROM forecasts_issuedforecast"
            " WHERE id = %s",
            [
                (str(issued.as_of - dt.timedelta(365 * season + ago)), ago % 7 == 0, issued.pk)
                for season in range(SEASONS)
                for ago in range(1, days)
            ],
        )
