"""An address for every pattern in the URL conf, on a farm from `large_farm`, so that a new page is never left out."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.urls import URLPattern, URLResolver, get_resolver, reverse

from webapp.dashboards.models import WeeklyMail
from webapp.dashboards.tables import TABLES
from webapp.dashboards.views.positions import DRAFT_KIND
from webapp.farms.models import Farm
from webapp.farms.names import name_key
from webapp.forecasts.models import Loss, SamplePick
from webapp.reports.exports import EXPORTS
from webapp.reports.exports.plan_tables import PLAN_TABLES


class Address(NamedTuple):
    view: str
    arguments: dict[str, Any]
    label: str  # the same on every farm
    query: str = ""

    @property
    def url(self) -> str:
        return reverse(self.view, kwargs=self.arguments) + (self.query and f"?{self.query}")


def _patterns(
    found: Iterable[URLPattern | URLResolver], prefix: str = "", arguments: Sequence[str] = ()
) -> Iterator[tuple[str, list[str]]]:
    for each in found:
        names = [*arguments, *each.pattern.regex.groupindex]
        if isinstance(each, URLResolver):
            yield from _patterns(each.url_patterns, f"{prefix}{each.namespace}:" if each.namespace else prefix, names)
        elif each.name:
            yield prefix + each.name, names
        else:
            raise LookupError(f"The URL pattern {each.pattern} has no name.")


def _values(farm: Farm) -> dict[str, list[Any]]:
    """By argument, or by “view argument” where views mean different things by one name."""
    photo = farm.photos.filter(flag="").exclude(row=None).latest("pk")
    block = farm.blocks.earliest("pk")
    video, pictured = farm.videos.earliest("pk"), farm.observations.exclude(picture="").get()
    one = {
        "farm_id": farm,
        "block_id": block,
        "row_id": block.rows.last(),
        "upload_id": photo,
        "video_id": video,
        "file_id": video.files.get(),
        "picture_id": video.analysis.pictures.get(),
        "observation_id": pictured,
        "model_id": farm.detector_models.get(),
        "device_id": farm.devices.first(),
        "batch_id": farm.imports.first(),
        "note_id": farm.notes.first(),
        "membership_id": farm.memberships.last(),
        "invitation_id": farm.invitations.first(),
        "span_id": farm.blocked_days.first(),
        "draft_id": farm.drafts.filter(kind=DRAFT_KIND).first(),
        "reports:draft draft_id": farm.drafts.exclude(kind=DRAFT_KIND).first(),
        "forecasts:edit_pick entry_id": farm.picks.first(),
        "forecasts:edit_loss entry_id": Loss.objects.filter(block=block).first(),
        "forecasts:edit_sample entry_id": SamplePick.objects.filter(block=block).first(),
        "forecasts:edit_hand_count entry_id": block.observations.filter(source="hand").first(),
    }
    return {name: [thing.pk] for name, thing in one.items()} | {
        "number": [block.current_forecast.summary["picks"][0]["number"]],
        "reports:download kind": list(EXPORTS),
        "reports:blank kind": ["rows"],
        "dashboards:plan_table kind": list(PLAN_TABLES),
        "dashboards:table kind": list(TABLES),
        "dashboards:stop_mail token": [WeeklyMail.objects.get(membership__farm=farm).token],
        "layout": ["yolo"],
        "token": ["spent"],
        "uidb64": ["MA"],
        "index": [0],
        "api:picture observation_id": [pictured.external_id],
    }


def _queries(farm: Farm) -> dict[str, list[str]]:
    """Filters that make a page do other work, or more."""
    blocks = list(farm.blocks.order_by("pk"))
    photographed, counted = f"block={blocks[0].pk}", f"block={blocks[1].pk}"
    year = farm.today().year
    seasons = "&".join(f"seasons={each}" for each in range(year - 3, year + 1))
    cultivars = urlencode({"cultivars": sorted({name_key(block.cultivar) for block in blocks})}, doseq=True)
    return {
        "dashboards:heat_map_chart": [counted],
        "dashboards:map_chart": ["layout=schematic", counted],
        "dashboards:compare_chart": [f"measure={each}&{seasons}&{cultivars}" for each in ("ripe", "per_plant")],
        "surveys:photos": [photographed, "status=flagged", "status=failed", "status=unsorted"],
        "surveys:sort": ["show=rowless"],
        "surveys:walk": [f"block={blocks[0].name}"],
        "surveys:labels": [photographed],
        "forecasts:track_record": ["period=all"],
    }


def addresses(farm: Farm, *, filters: bool = True) -> list[Address]:
    values, queries, found = _values(farm), _queries(farm) if filters else {}, []
    for view, names in _patterns(get_resolver().url_patterns):
        choices = [values.get(f"{view} {name}") or values.get(name) for name in names]
        if None in choices:
            raise LookupError(f"{view} takes “{names[choices.index(None)]}”. Give it a value in {__file__}.")
        for chosen in itertools.product(*choices):
            arguments = dict(zip(names, chosen, strict=True))
            label = f"{view} {arguments.get('kind', '')}".strip()
            found.append(Address(view, arguments, label, f"farm={farm.pk}" if view == "surveys:scan" else ""))
            for number, query in enumerate(queries.get(view, []), start=1):
                found.append(Address(view, arguments, f"{label} filter {number}", query))
    return found
