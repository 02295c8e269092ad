"""The tables that a farm can export. The command, the export page and the API all read EXPORTS."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from webapp.farms.models import Farm
from webapp.reports.exports import forecast, tables
from webapp.reports.exports.scope import Scope
from webapp.reports.writer import Line


class Export(NamedTuple):
    title: StrOrPromise
    about: StrOrPromise
    columns: Sequence[str]
    lines: Callable[[Farm, Scope], Iterator[Line]]


EXPORTS = {
    "ripeness": Export(
        _("Ripeness"), _("Berries per bush and ripe share, by row, day and source."), tables.RIPENESS, tables.ripeness
    ),
    "counts": Export(
        _("Counts"), _("Every photo, video, device and hand count, one to a line."), tables.COUNTS, tables.counts
    ),
    "picks": Export(_("Picks"), _("Every weight that was logged or imported."), tables.PICKS, tables.picks),
    "rows": Export(_("Rows"), _("Blocks and rows, with plants, cultivar and length."), tables.ROWS, tables.rows),
    "weather": Export(_("Weather"), _("Each day's lowest and highest temperature."), tables.WEATHER, tables.weather),
    "forecast": Export(
        _("Forecast"), _("Each block's next pick and season, with ranges."), forecast.FORECAST, forecast.forecast
    ),
    "packer": Export(
        _("For the packer"), _("Kilograms by week and cultivar, fresh and process."), forecast.PACKER, forecast.packer
    ),
}
