"""What needs a person, each with the next step. The queries are the same few for one farm or for many."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain

from django.db.models import Count, F, OuterRef, QuerySet, Subquery
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from webapp.agronomy.results import Status
from webapp.agronomy.season import STALE_DAYS
from webapp.devices.models import Device
from webapp.farms.access import Ability
from webapp.farms.models import Block, Farm, Row
from webapp.forecasts.models import WeatherFeed
from webapp.forecasts.selectors import BlockForecast
from webapp.forecasts.steps import missing_day
from webapp.forecasts.wording import day_text
from webapp.surveys import galleries
from webapp.surveys.models import FLAGGED, UNSORTED, Analysis, Photo, RowDay, Video
from webapp.surveys.videos import listing

# Judgement: a row that nobody has sampled for six weeks is no longer one of the sampled rows.
SAMPLED_WITHIN_DAYS = 42
BLOCKS_NAMED = 3


class Urgency(IntEnum):
    HIGH = 0  # the plan may be wrong
    MEDIUM = 1  # evidence is being lost
    LOW = 2  # the plan could be better


@dataclass(frozen=True)
class Step:
    action: str
    url: str
    ability: Ability = Ability.VIEW


@dataclass(frozen=True)
class Concern:
    kind: str  # its name in the CSV
    urgency: Urgency
    icon: str
    text: str
    steps: list[Step]
    block: Block | None = None


def concerns_of(farm: Farm, forecasts: Sequence[BlockForecast]) -> list[Concern]:
    return concerns_by_farm([farm], {farm.pk: forecasts})[farm.pk]


def concerns_by_farm(
    farms: Sequence[Farm], forecasts: Mapping[int, Sequence[BlockForecast]]
) -> dict[int, list[Concern]]:
    """Each farm's, the most urgent first."""
    by_id = {farm.pk: farm for farm in farms}
    found: dict[int, list[Concern]] = {farm.pk: list(_of_blocks(farm, forecasts.get(farm.pk, []))) for farm in farms}
    others = (_of_photos(farms), _of_videos(farms), _of_devices(by_id), _of_rows(by_id, forecasts), _of_weather(farms))
    for farm_id, concern in chain(*others):
        found[farm_id].append(concern)
    return {farm_id: sorted(concerns, key=lambda each: each.urgency) for farm_id, concerns in found.items()}


def _url(view: str, farm_id: int, **query: str | int) -> str:
    return reverse(view, args=[farm_id], query=query)


def _survey(block: Block) -> Step:
    return Step(_("Add photos"), _url("surveys:upload", block.farm_id, block=block.pk), Ability.SURVEY)


def _names(blocks: Sequence[Block]) -> str:
    named = {"names": ", ".join(block.name for block in blocks[:BLOCKS_NAMED]), "count": len(blocks) - BLOCKS_NAMED}
    return _("%(names)s and %(count)d more") % named if len(blocks) > BLOCKS_NAMED else str(named["names"])


def _of_blocks(farm: Farm, forecasts: Sequence[BlockForecast]) -> Iterator[Concern]:
    unsurveyed = []
    for each in forecasts:
        block, forecast = each.block, each.forecast
        if each.failed:
            text = _("The forecast for %(block)s could not be updated.") % {"block": block.name}
            step = Step(_("Open the block"), reverse("dashboards:block", args=[farm.pk, block.pk]))
            yield Concern("forecast_failed", Urgency.HIGH, "error", text, [step], block)
        elif forecast and forecast.ripe_missing:
            before, after = (day_text(day, short=True) for day in forecast.ripe_missing)
            text = _("%(block)s lost ripe fruit between %(before)s and %(after)s, with no pick logged.")
            steps = [
                Step(action, _url(view, farm.pk, block=block.pk, day=missing_day(forecast)), Ability.LOG_PICKS)
                for action, view in ((_("Log the pick"), "forecasts:picks"), (_("Log a loss"), "forecasts:losses"))
            ]
            text %= {"block": block.name, "before": before, "after": after}
            yield Concern("pick_not_logged", Urgency.HIGH, "picks", text, steps, block)
        elif forecast and forecast.status is Status.STALE and forecast.last_survey:
            days = (farm.today() - forecast.last_survey).days
            text = ngettext(
                "%(block)s has had no survey for %(days)d day.", "%(block)s has had no survey for %(days)d days.", days
            ) % {"block": block.name, "days": days}
            urgency = Urgency.HIGH if forecast.picks else Urgency.LOW
            yield Concern("stale_block", urgency, "clock", text, [_survey(block)], block)
        elif forecast and forecast.status is Status.NO_DATA:
            unsurveyed.append(block)
    if unsurveyed:
        text = _("No survey this season in %(blocks)s.") % {"blocks": _names(unsurveyed)}
        yield Concern("no_survey", Urgency.LOW, "camera", text, [_survey(unsurveyed[0])])


def _of_rows(
    farms: Mapping[int, Farm], forecasts: Mapping[int, Sequence[BlockForecast]]
) -> Iterator[tuple[int, Concern]]:
    """Sampled rows that were passed over in a block that is otherwise up to date and has fruit to come."""
    ripening = {
        each.block.pk: each.block
        for of_farm in forecasts.values()
        for each in of_farm
        if each.forecast and each.forecast.picks and each.forecast.status is not Status.STALE
    }
    todays = {farm_id: farm.today() for farm_id, farm in farms.items()}
    newest = RowDay.objects.filter(row=OuterRef("pk")).order_by("-day").values("day")[:1]
    rows = Row.objects.filter(block__in=ripening).annotate(last=Subquery(newest)).order_by()
    stale = Counter(
        block_id
        for block_id, last in rows.values_list("block", "last")
        if last and STALE_DAYS < (todays[ripening[block_id].farm_id] - last).days <= SAMPLED_WITHIN_DAYS
    )
    blocks_of = defaultdict(list)
    for block_id, _count in sorted(stale.items(), key=lambda item: (-item[1], item[0])):
        blocks_of[ripening[block_id].farm_id].append(ripening[block_id])
    for farm_id, blocks in blocks_of.items():
        count = sum(stale[block.pk] for block in blocks)
        text = ngettext(
            "%(count)d sampled row in %(blocks)s has had no survey for over %(days)d days.",
            "%(count)d sampled rows in %(blocks)s have had no survey for over %(days)d days.",
            count,
        ) % {"count": count, "blocks": _names(blocks), "days": STALE_DAYS}
        step = Step(_("See the rows"), _url("dashboards:heat_map", farm_id, block=blocks[0].pk))
        yield farm_id, Concern("stale_rows", Urgency.LOW, "clock", text, [step])


def _counted(things: QuerySet[Photo] | QuerySet[Analysis]) -> list[tuple[int, int]]:
    return list(things.order_by().values_list("farm").annotate(count=Count("*")))


def _of_photos(farms: Sequence[Farm]) -> Iterator[tuple[int, Concern]]:
    photos = Photo.objects.filter(farm__in=farms)
    failures = Analysis.objects.filter(farm__in=farms, state=Analysis.State.FAILED)
    for farm_id, count in _counted(failures.filter(photo__analysis=F("pk"), immature=None)):
        text = ngettext("%(count)s photo could not be analysed.", "%(count)s photos could not be analysed.", count)
        step = Step(_("See why"), _url("surveys:photos", farm_id, status="failed"))
        yield farm_id, Concern("photos_failed", Urgency.MEDIUM, "error", text % {"count": count}, [step])
    for farm_id, count in _counted(photos.filter(UNSORTED)):
        text = ngettext(
            "%(count)s photo needs a block or a date before it counts.",
            "%(count)s photos need a block or a date before they count.",
            count,
        )
        step = Step(_("Sort photos"), _url("surveys:sort", farm_id), Ability.SURVEY)
        yield farm_id, Concern("photos_unsorted", Urgency.MEDIUM, "folder", text % {"count": count}, [step])
    recent = timezone.now() - galleries.RETAKE_WITHIN
    for farm_id, count in _counted(photos.filter(FLAGGED, uploaded_at__gt=recent)):
        text = ngettext(
            "%(count)s recent photo is too dark, blurred or distant to count.",
            "%(count)s recent photos are too dark, blurred or distant to count.",
            count,
        )
        step = Step(_("See what to retake"), _url("surveys:photos", farm_id, status="flagged"))
        yield farm_id, Concern("photos_flagged", Urgency.MEDIUM, "camera", text % {"count": count}, [step])


def _of_videos(farms: Sequence[Farm]) -> Iterator[tuple[int, Concern]]:
    videos = listing.unsettled(listing.with_lacks(Video.objects.filter(farm__in=farms)))
    for farm_id, count in Counter(videos.values_list("farm", flat=True)).items():
        text = ngettext(
            "%(count)s video has footage that does not count yet.",
            "%(count)s videos have footage that does not count yet.",
            count,
        )
        step = Step(_("See what is missing"), _url("surveys:videos", farm_id, unsettled=1))
        yield farm_id, Concern("videos_unsettled", Urgency.MEDIUM, "video", text % {"count": count}, [step])


def _of_devices(farms: Mapping[int, Farm]) -> Iterator[tuple[int, Concern]]:
    for device in Device.objects.filter(farm__in=farms, revoked_at=None, read_only=False):
        if device.silent:
            if device.last_contact_at:
                day: dt.date = device.last_contact_at.astimezone(farms[device.farm_id].zone).date()
                text = _("%(device)s has been silent since %(day)s.") % {"device": device.name, "day": day_text(day)}
            else:
                text = _("%(device)s has never been in touch.") % {"device": device.name}
            url = reverse("devices:device", args=[device.farm_id, device.pk])
            step = Step(_("Check the device"), url, Ability.MANAGE)
            yield device.farm_id, Concern("silent_device", Urgency.MEDIUM, "device", text, [step])


def _of_weather(farms: Sequence[Farm]) -> Iterator[tuple[int, Concern]]:
    """Only what does not mend by itself."""
    lasting = [WeatherFeed.Problem.KEY, WeatherFeed.Problem.REFUSED]
    for feed in WeatherFeed.objects.filter(farm__in=farms, farm__fetch_weather=True, problem__in=lasting):
        step = Step(_("Check the weather settings"), _url("forecasts:weather", feed.farm_id))
        text = _("Open-Meteo refuses to send temperatures.")
        yield feed.farm_id, Concern("weather_refused", Urgency.LOW, "weather", text, [step])
