"""Where rows and blocks lie, read from GeoJSON (RFC 7946). A file is taken whole or not at all."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from webapp.farms.layout import lock_farm
from webapp.farms.models import Block, Farm, Row
from webapp.farms.names import MAX_NAME_LENGTH, name_key
from webapp.farms.places import Places, row_in_folder_name
from webapp.farms.units import number_text
from webapp.reports.imports.headings import BLOCK, ROW_SPELLINGS
from webapp.reports.sheet.columns import squeezed
from webapp.reports.sheet.problems import Problems, SheetError, shown

MAX_BYTES = 20 * 2**20
MAX_BRACKETS = 300_000  # one to a point, and memory follows them: 2,000 rows may have over a hundred points each
MAX_SPREAD_M = 100_000  # further from the others, or from the farm, a point is a slip
METRES_PER_DEGREE = 111_195  # along a great circle of the earth's mean radius, 6,371 km
DECIMALS = 7  # of a degree: about a centimetre
# How many lists lie around a path of positions.
DEPTHS = {"LineString": 0, "MultiLineString": 1, "Polygon": 1, "MultiPolygon": 2}
BLOCK_KEYS = [squeezed(name) for name in ("block", *BLOCK.spellings)]
ROW_KEYS = [squeezed(name) for name in ("row", *ROW_SPELLINGS, "row num")]
PROPERTIES_NAMED = 8

Geometry = dict[str, Any]


@dataclass
class Positions:
    """What a file says. The blocks and rows carry their new geometry, unsaved."""

    blocks: list[Block] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    replaced: int = 0
    passed_over: int = 0  # points, and features that lie nowhere
    problems: Problems = field(default_factory=Problems)
    centre: tuple[float, float] | None = None  # longitude, latitude


def paths_of(geometry: Geometry) -> list[list[list[float]]]:
    """Its lines, or its outer rings."""
    kind, coordinates = geometry["type"], geometry["coordinates"]
    if kind == "MultiPolygon":
        return [polygon[0] for polygon in coordinates]
    return [coordinates] if kind == "LineString" else coordinates[:1] if kind == "Polygon" else list(coordinates)


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise SheetError(_("The file is over %(limit)d MB. Simplify its lines.") % {"limit": MAX_BYTES // 2**20})


def read_positions(farm: Farm, data: bytes) -> Positions:
    """Raises SheetError where the whole file is unusable. Faults of single features are in `problems`."""
    features, places, found = _features(data), Places(farm), Positions()
    outlines = dict(farm.blocks.values_list("pk", "geometry"))
    for block in places.blocks.values():
        block.geometry = outlines.get(block.pk)
    taken: dict[Block | Row, int] = {}
    for number, feature in enumerate(features, start=1):
        try:
            if not isinstance(feature, dict) or "geometry" not in feature:
                raise ValidationError(_("This is not a GeoJSON feature."))
            if (geometry := _geometry(feature["geometry"])) is None:
                found.passed_over += 1
                continue
            place = _place(places, feature.get("properties"), is_area="Polygon" in geometry["type"])
            if place in taken:
                text = _("Feature %(number)d is this same block or row. Merge the two, or correct one's name.")
                raise ValidationError(text % {"number": taken[place]})
        except ValidationError as error:
            found.problems.add(number, " ".join(error.messages))
            continue
        taken[place] = number
        found.replaced += place.geometry not in (None, geometry)
        place.geometry = geometry
        if isinstance(place, Row):
            found.rows.append(place)
        else:
            found.blocks.append(place)
    if taken:
        _check_whereabouts(farm, taken, found)
    elif not found.problems.count:
        raise SheetError(_("The file has no lines or areas. Draw each row as a line."))
    return found


@transaction.atomic
def save_positions(farm: Farm, positions: Positions) -> None:
    """No forecast reads them, so no block is stamped."""
    lock_farm(farm.pk)
    Block.objects.bulk_update(positions.blocks, ["geometry"], batch_size=100)
    Row.objects.bulk_update(positions.rows, ["geometry"], batch_size=100)


@transaction.atomic
def clear_positions(farm: Farm) -> None:
    lock_farm(farm.pk)
    farm.blocks.update(geometry=None)
    Row.objects.filter(block__farm=farm).update(geometry=None)


def _features(data: bytes) -> list[Any]:
    check_size(len(data))
    if data.count(b"[") + data.count(b"{") > MAX_BRACKETS:
        limit = number_text(MAX_BRACKETS)
        raise SheetError(_("The file has over %(limit)s points. Simplify its lines.") % {"limit": limit})
    advice = _("Export the layer as GeoJSON; a shapefile or KML must be converted first.")
    try:
        document = json.loads(data)
    except UnicodeDecodeError:
        raise SheetError(f"{_('The file is not UTF-8 text.')} {advice}") from None
    except json.JSONDecodeError as error:
        text = _("The file cannot be read as JSON from line %(line)d, column %(column)d.")
        raise SheetError(f"{text % {'line': error.lineno, 'column': error.colno}} {advice}") from None
    except (ValueError, RecursionError):
        document = None
    if isinstance(document, dict):
        document = [document] if "geometry" in document else document.get("features")
    if not isinstance(document, list):
        raise SheetError(f"{_('The file holds no GeoJSON features.')} {advice}")
    return document


def _geometry(raw: Any) -> Geometry | None:
    kind = raw.get("type") if isinstance(raw, dict) else None
    if raw is None or kind in ("Point", "MultiPoint"):
        return None
    if not isinstance(kind, str) or kind not in DEPTHS:
        raise ValidationError(_("Its shape must be a line or an area: LineString, Polygon or their Multi forms."))
    if raw.get("coordinates") == []:
        return None
    fewest = 4 if "Polygon" in kind else 2

    def cleaned(part: Any, depth: int) -> list[Any]:
        if not isinstance(part, list) or len(part) < (1 if depth else fewest):
            raise ValidationError(_("It has too few points to be a %(kind)s.") % {"kind": kind})
        return [cleaned(inner, depth - 1) if depth else _position(inner) for inner in part]

    return {"type": kind, "coordinates": cleaned(raw.get("coordinates"), DEPTHS[kind])}


def _position(raw: Any) -> list[float]:
    if not isinstance(raw, list) or len(raw) < 2 or any(type(value) not in (int, float) for value in raw[:2]):
        raise ValidationError(_("“%(point)s” is not a point: two numbers, longitude first.") % {"point": shown(raw)})
    longitude, latitude = raw[:2]
    if abs(longitude) <= 180 and abs(latitude) <= 90:
        return [round(longitude, DECIMALS), round(latitude, DECIMALS)]
    if abs(longitude) <= 90 and abs(latitude) <= 180:
        raise ValidationError(_("%(point)s has the latitude first. GeoJSON puts it second.") % {"point": shown(raw)})
    text = _("%(point)s is not in degrees. Export the layer in WGS 84 (EPSG:4326).")
    raise ValidationError(text % {"point": shown(raw)})


def _name(properties: dict[str, Any], keys: Sequence[str]) -> str:
    value = next((properties[key] for key in keys if properties.get(key) not in (None, "")), "")
    if isinstance(value, float) and value.is_integer():  # a GIS keeps row 3 as 3.0
        value = int(value)
    return str(value).strip()[: MAX_NAME_LENGTH + 1].encode(errors="replace").decode()


def _place(places: Places, raw: Any, *, is_area: bool) -> Block | Row:
    raw = raw if isinstance(raw, dict) else {}
    properties = {squeezed(key[:MAX_NAME_LENGTH]): value for key, value in raw.items()}
    block_name, row_name = _name(properties, BLOCK_KEYS), _name(properties, ROW_KEYS)
    if block_name and not row_name and not is_area:
        row_name = _name(properties, ["name", "nombre"])
    if not block_name or not (row_name or is_area):
        present = ", ".join(shown(key) for key in list(raw)[:PROPERTIES_NAMED] if raw[key] is not None) or "–"
        text = _("It needs a property named “%(name)s”. It has: %(present)s.")
        raise ValidationError(text % {"name": "row" if block_name else "block", "present": present})
    block = places.block(block_name)
    if not row_name:
        return block
    if (block.pk, name_key(row_name)) not in places.rows:
        row_name = row_in_folder_name(row_name)
    return places.row(block, row_name)


def _metres_apart(one: Sequence[float], other: Sequence[float]) -> float:
    east = ((one[0] - other[0] + 180) % 360 - 180) * math.cos(math.radians(other[1]))
    return METRES_PER_DEGREE * math.hypot(east, one[1] - other[1])


def _check_whereabouts(farm: Farm, numbers: dict[Block | Row, int], found: Positions) -> None:
    """A stray point at 0, 0 would shrink the whole farm to a dot."""
    paths = {number: paths_of(place.geometry) for place, number in numbers.items() if place.geometry}
    starts = [each[0][0] for each in paths.values()]
    found.centre = centre = (median(start[0] for start in starts), median(start[1] for start in starts))
    known = None if farm.longitude is None or farm.latitude is None else (farm.longitude, farm.latitude)
    if known and _metres_apart(centre, known) > MAX_SPREAD_M:
        raise SheetError(
            _(
                "These rows lie far from the farm's position, as set under Weather. "
                "Check both, and that the file puts longitude before latitude."
            )
        )
    for number, of_place in paths.items():
        if any(_metres_apart(point, centre) > MAX_SPREAD_M for path in of_place for point in path):
            found.problems.add(number, _("It has a point far from the rest of the farm."))
