"""The phone page for walking a block, and what it talks to."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.http import require_POST, require_safe

from detection.media.photos import MAX_FILE_BYTES
from webapp.farms.access import Ability, FarmRequest, farm_view, membership_for
from webapp.farms.form_fields import PlaceForm, errors_into
from webapp.farms.models import MAX_COVERAGE, Farm
from webapp.farms.places import Places
from webapp.farms.validation import check_day
from webapp.surveys import walks
from webapp.surveys.forms import PhotoForm
from webapp.surveys.observations import MAX_BERRIES, check_moment, log_hand_count
from webapp.surveys.sampling import PHOTOS_PER_ROW


def _berries(label: Any) -> forms.IntegerField:
    keypad = forms.NumberInput({"inputmode": "numeric"})
    return forms.IntegerField(label=label, min_value=0, max_value=MAX_BERRIES, widget=keypad)


class CountForm(PlaceForm):
    immature = _berries(gettext_lazy("Immature"))
    semi_ripe = _berries(gettext_lazy("Semi-ripe"))
    ripe = _berries(gettext_lazy("Ripe"))
    bushes = forms.FloatField(
        label=gettext_lazy("Whole bushes"),
        help_text=gettext_lazy("Only if you counted every berry on them. Leave it empty for a few branches."),
        required=False,
        min_value=0.01,
        max_value=MAX_COVERAGE,
        widget=forms.NumberInput({"inputmode": "decimal"}),
    )
    taken_at = forms.DateTimeField()
    ticket = forms.RegexField(r"^[0-9a-f]{32}$")  # made on the phone, so that a count sent twice is stored once

    def __init__(self, *args: Any, farm: Farm) -> None:
        super().__init__(*args, farm=farm)
        self.fields["block"].required = True


def scan(request: HttpRequest) -> HttpResponse:
    """Where a row's QR label leads."""
    farm_id = request.GET.get("farm", "")
    if not farm_id.isdecimal() or len(farm_id) > 18:
        raise Http404
    farm = membership_for(request.user, int(farm_id), Ability.SURVEY).farm
    places, place = Places(farm), {}
    try:
        block = places.block(request.GET.get("block", ""))
        place = {"block": block.name, "row": places.row(block, request.GET.get("row", "")).name}
    except ValidationError as error:
        messages.warning(request, _("%(cause)s If it was renamed, print new labels.") % {"cause": error.messages[0]})
    return redirect(reverse("surveys:walk", args=[farm.pk], query=place))


@farm_view(Ability.SURVEY)
def walk(request: FarmRequest, farm: Farm) -> HttpResponse:
    usual = (farm.photo_bushes, farm.photo_metres)
    bushes, metres = usual if any(usual) else (1, None)  # the page asks for one whole bush in each photo
    context = {
        "farm": farm,
        "form": PhotoForm(farm=farm, bushes=bushes, metres=metres),
        "count_form": CountForm(farm=farm),
        "walk": {
            "farm": farm.pk,
            "zone": farm.timezone,
            "blocks": walks.routes(farm),
            "state": walks.state(farm),
            "photos_per_row": PHOTOS_PER_ROW,
            "max_bytes": MAX_FILE_BYTES,
            "text": _script_text(),
        },
    }
    return render(request, "surveys/walk.html", context)


def _script_text() -> dict[str, str]:
    return {
        "row": _("Row %(row)s"),
        "place": _("%(block)s, row %(row)s"),
        "photos": _("%(taken)s of %(wanted)s photos"),
        "rows_done": _("%(done)s of %(wanted)s rows today"),
        "hand_counts": _("Hand counts today: %(count)s"),
        "next": _("Next: row %(row)s"),
        "finish": _("Finish this block"),
        "unlisted": _("This row is not on today's list. Its photos count all the same."),
        "unknown": _("This page knows no “%(name)s”. Choose the block and row yourself."),
        "photo": _("Photo"),
        "count": _("Hand count"),
        "count_kept": _("Hand count saved for row %(row)s."),
        "too_large": _("This file is too large for a photo."),
        "unreadable": _("The phone did not hand over that photo. Take it again."),
        "undated": _("That photo carries no date. It is on the site, and counts once it gets one under Photos."),
        "waiting": _("On this phone, not sent yet: %(count)s."),
    }


@farm_view(Ability.SURVEY)
@never_cache
def state(request: FarmRequest, farm: Farm) -> JsonResponse:
    return JsonResponse(walks.state(farm))


@farm_view(Ability.SURVEY)
@require_POST
def count(request: FarmRequest, farm: Farm) -> JsonResponse:
    """Answers as `uploads.receive` does for a photo."""
    form = CountForm(request.POST, farm=farm)
    if form.is_valid():
        answers = dict(form.cleaned_data)
        identity = {"external_id": f"walk-{answers.pop('ticket')}", "captured_at": answers.pop("taken_at")}
        with errors_into(form):
            check_moment(identity["captured_at"])
            check_day(farm, identity["captured_at"].astimezone(farm.zone).date())
            log_hand_count(**answers, **identity, created_by=request.user)
            return JsonResponse({"state": "stored"})
    problems = (str(message) for errors in form.errors.values() for message in errors)
    return JsonResponse({"state": "refused", "reason": " ".join(problems)})


@login_not_required
@require_safe
@cache_control(no_cache=True)
def offline_script(request: HttpRequest) -> HttpResponse:
    """A service worker answers only for addresses under its own, so it cannot be served from /static/."""
    script = settings.PACKAGE_DIR / "static/js/offline.js"
    return HttpResponse(script.read_bytes(), "text/javascript; charset=utf-8")
