"""Berry counts, a line per observation."""

from functools import partial

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from webapp.farms.models import MAX_COVERAGE, Farm, ImportBatch
from webapp.farms.places import Places
from webapp.farms.validation import check_day
from webapp.reports.imports.entries import clock_of, load_entries, moment_of, place_of
from webapp.reports.imports.headings import BLOCK, DATE, ID, LENGTHS, ROW_SPELLINGS, TIME
from webapp.reports.sheet.columns import Column, squeezed
from webapp.reports.sheet.problems import shown
from webapp.reports.sheet.reader import Sheet, Values
from webapp.surveys.models import SET_UP_LENGTH, Observation, Source
from webapp.surveys.observations import (
    MAX_BERRIES,
    check_observation,
    content_digest,
    record_observations,
    remove_observations,
)

SOURCE_SPELLINGS = {
    Source.PHOTO: "photo photos picture foto fotos",
    Source.VIDEO: "video videos",
    Source.DEVICE: "device dispositivo equipo",
    Source.HAND: "hand handcount byhand manual mano amano conteomanual",
}
SOURCES = {spelling: source for source, spellings in SOURCE_SPELLINGS.items() for spelling in spellings.split()}
FLAGS = ("dark", "blurred", "too_distant", "excluded")

stage = partial(Column, kind="whole", required=True, high=MAX_BERRIES)
LAYOUTS = [
    [
        DATE,
        BLOCK,
        Column("row", "text", ROW_SPELLINGS, required=True, gaps=True),
        Column("source", "text", ["method", "fuente", "origen", "método"], required=True),
        Column("bushes", "number", ["bush", "plants", "arbustos", "plantas", "matas"], low=0.01, high=MAX_COVERAGE),
        stage("immature", spellings=["green", "unripe", "inmaduros", "inmaduro", "inmaduras", "verdes", "verde"]),
        stage(
            "semi_ripe", spellings=["pink", "turning", "semimaduros", "semimaduro", "semimaduras", "pintones", "pintón"]
        ),
        stage("ripe", spellings=["blue", "mature", "maduros", "maduro", "maduras", "azules"]),
        TIME,
        Column("model", "text", ["modelo"], high=SET_UP_LENGTH),
        ID,
        Column("flag", "text", high=20),
        Column("camera", "text", ["cámara"], high=SET_UP_LENGTH),
        Column("metres", "number", ["", "length"], low=0.01, high=MAX_COVERAGE, units=LENGTHS),
        Column("latitude", "number", ["lat", "latitud"], low=-90, high=90),
        Column("longitude", "number", ["lon", "longitud"], low=-180, high=180),
    ]
]


def load(batch: ImportBatch, sheet: Sheet) -> list[str]:
    build = partial(_observation, batch.farm, Places(batch.farm))
    load_entries(batch, sheet, batch.farm.observations.all(), build, content_digest, record_observations)
    return []


def undo(batch: ImportBatch) -> None:
    remove_observations(batch.observations.all())


def _observation(farm: Farm, places: Places, line: Values) -> Observation:
    block, row = place_of(places, line)
    source = SOURCES.get(squeezed(line["source"]))
    if source is None:
        reason = _("source “%(cell)s” is not one of photo, video, device and hand.")
        raise ValidationError(reason % {"cell": shown(line["source"])})
    flag = (line["flag"] or "").lower()
    if flag and flag not in FLAGS:  # a flagged line is not counted, which a “no” or a “0” must not bring about
        reason = _("flag “%(cell)s” is not one of %(flags)s. Leave it empty for a line that counts.")
        raise ValidationError(reason % {"cell": shown(line["flag"]), "flags": ", ".join(FLAGS)})
    observation = Observation(
        farm=farm,
        block=block,
        row=row,
        source=source,
        flag=flag,
        **{name: line[name] for name in ("immature", "semi_ripe", "ripe", "bushes", "metres", "latitude", "longitude")},
        **{name: line[name] or "" for name in ("model", "camera")},
    )
    if moment := moment_of(farm, line):
        observation.captured_at = moment
        observation.offset_known = getattr(clock_of(line), "tzinfo", None) is not None
    else:
        observation.day = line["date"].day
    check_observation(observation)
    if not line["id"]:  # the leeway is for the clocks of cameras and devices, whose lines come back with an id
        check_day(farm, observation.day)
    return observation
