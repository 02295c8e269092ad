from datetime import timedelta

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache

from webapp.devices import tokens
from webapp.devices.models import Device
from webapp.devices.pictures import observations_of
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Farm
from webapp.farms.units import MISSING
from webapp.surveys.models import SET_UP_LENGTH

DEVICES_PER_PAGE = 50
LATEST_OBSERVATIONS = 50
CENTURY_S = 100 * 365 * 86_400


class DeviceForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Name"),
        max_length=SET_UP_LENGTH,
        help_text=gettext_lazy("Give each camera its own name. Use a name again only for the same camera."),
    )
    read_only = forms.BooleanField(
        label=gettext_lazy("Read-only: for a script that fetches ripeness and forecasts"), required=False
    )


@never_cache
@farm_view(Ability.MANAGE)
def devices(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = DeviceForm(request.POST or None)
    if form.is_valid():
        # Rendered at once, not after a redirect: the token must not pass through the session or a cookie.
        device, token = tokens.add_device(farm=farm, created_by=request.user, **form.cleaned_data)
        context = {"farm": farm, "device": device, "token": token, "site": request.build_absolute_uri("/").rstrip("/")}
        return render(request, "devices/token.html", context)
    listed = sorted(farm.devices.all(), key=lambda device: device.revoked_at is not None)
    page = Paginator(listed, DEVICES_PER_PAGE).get_page(request.GET.get("page"))
    lines = [(device, _clock_in_words(device)) for device in page]
    return render(request, "devices/list.html", {"farm": farm, "form": form, "page": page, "lines": lines})


def _clock_in_words(device: Device) -> str:
    if device.clock_error_s is None:
        return MISSING
    if not device.clock_is_off:
        return _("On time")
    now = timezone.now()
    gap = {"gap": timesince(now - timedelta(seconds=min(abs(device.clock_error_s), CENTURY_S)), now, depth=1)}
    return _("%(gap)s ahead") % gap if device.clock_error_s > 0 else _("%(gap)s behind") % gap


@farm_view(Ability.MANAGE)
def device(request: FarmRequest, farm: Farm, device_id: int) -> HttpResponse:
    """GET shows what it sent last. POST revokes its token."""
    found = get_object_or_404(farm.devices, pk=device_id)
    if request.method == "POST":
        tokens.revoke(found)
        messages.success(request, _("The token of %(name)s no longer works.") % {"name": found.name})
        return redirect("devices:list", farm.pk)
    latest = observations_of(found).select_related("block", "row").order_by("-pk")[:LATEST_OBSERVATIONS]
    return render(request, "devices/device.html", {"farm": farm, "device": found, "observations": latest})


@farm_view(Ability.VIEW)
def picture(request: FarmRequest, farm: Farm, observation_id: int) -> FileResponse:
    observation = get_object_or_404(farm.observations.exclude(picture="").defer("berries"), pk=observation_id)
    suffix = str(observation.picture).rpartition(".")[2]
    headers = {"Cache-Control": "private, max-age=86400"}
    name = f"{observation.external_id}.{suffix}"
    return FileResponse(observation.picture.open("rb"), content_type=f"image/{suffix}", filename=name, headers=headers)
