"""The menu, and the four of its links that a phone keeps under the thumb."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from webapp.farms.access import Ability

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

TABS = 4


@dataclass(frozen=True)
class Link:
    view: str
    label: "StrOrPromise"
    icon: str
    ability: Ability = Ability.VIEW
    # It shows as current on the pages under its own address, and under these, which follow /farms/ID/.
    also: tuple[str, ...] = ()
    tab: int | None = None  # of the links that a person may use, those with the lowest numbers become tabs


LINKS = [
    [
        Link("dashboards:farm", _("Today"), "today", tab=1),
        Link("dashboards:blocks", _("Blocks"), "blocks", also=("rows/",), tab=2),
        Link("forecasts:plan", _("Plan"), "plan", tab=5),
        Link("forecasts:picks", _("Picks"), "picks", tab=4),
        Link("dashboards:report", _("Report"), "report"),
    ],
    [
        Link("surveys:upload", _("Add photos"), "camera", Ability.SURVEY),
        Link("surveys:walk", _("Walk"), "walk", Ability.SURVEY, tab=3),
        Link("surveys:photos", _("Photos"), "photo", tab=6),
        Link("surveys:review_queue", _("Review"), "review", Ability.REVIEW),
        Link("surveys:videos", _("Videos"), "video"),
    ],
    [
        Link("reports:imports", _("Import"), "upload", Ability.IMPORT),
        Link("reports:exports", _("Export"), "download"),
        Link("devices:list", _("Devices"), "device", Ability.MANAGE),
        Link("surveys:models", _("Models"), "model", Ability.REVIEW),
        Link("farms:people", _("People"), "people", Ability.OWN),
        Link("farms:settings", _("Settings"), "settings", Ability.MANAGE, also=("delete/",)),
    ],
]


def navigation(request: HttpRequest) -> dict[str, Any]:
    farm, abilities = getattr(request, "farm", None), getattr(request, "abilities", ())
    if farm is None:
        url = reverse("dashboards:farms")
        farms = {"url": url, "label": _("Your farms"), "icon": "farm", "current": request.path.startswith(url)}
        return {"groups": [[farms]], "tabs": [farms]}

    root = reverse("dashboards:farm", args=[farm.pk])
    urls = {link: reverse(link.view, args=[farm.pk]) for group in LINKS for link in group if link.ability in abilities}
    prefixes = {prefix: link for link, url in urls.items() for prefix in (url, *(root + path for path in link.also))}
    matches = [prefix for prefix in prefixes if request.path.startswith(prefix) and prefix != root]
    current = prefixes.get(max(matches, key=len, default=request.path))
    shown = {
        link: {"url": url, "label": link.label, "icon": link.icon, "current": link is current}
        for link, url in urls.items()
    }
    tabs = sorted((link for link in shown if link.tab), key=lambda link: link.tab or 0)[:TABS]
    groups = [[shown[link] for link in group if link in shown] for group in LINKS]
    return {"groups": [group for group in groups if group], "tabs": [shown[link] for link in tabs]}
