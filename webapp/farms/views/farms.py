"""Making a farm, its settings, and deleting it."""

from typing import cast

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from webapp.accounts.models import User
from webapp.farms import layout
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.form_fields import errors_into
from webapp.farms.forms import ConfirmNameForm, FarmForm
from webapp.farms.models import Block, Farm, Role, Row
from webapp.farms.tallies import Tally, tally


def may_add_farms(user: User) -> bool:
    """A guest on someone's farm does not get the run of the site's disk, nor of its invitations."""
    return user.is_administrator or user.memberships.filter(role=Role.OWNER).exists()


def new_farm(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if not may_add_farms(user):
        raise PermissionDenied
    form = FarmForm(request.POST or None)
    if form.is_valid():
        with errors_into(form):
            return redirect("farms:new_block", layout.create_farm(owner=user, **form.cleaned_data).pk)
    return render(request, "farms/new_farm.html", {"form": form})


@farm_view(Ability.MANAGE)
def farm_settings(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = FarmForm(request.POST or None, initial={name: getattr(farm, name) for name in FarmForm.base_fields})
    if form.is_valid():
        with errors_into(form):
            layout.update_farm(farm, **form.cleaned_data)
            messages.success(request, _("Settings saved."))
            return redirect("farms:settings", farm.pk)
    return render(request, "farms/settings.html", {"farm": farm, "form": form})


def contents(place: Farm | Block) -> list[tuple[str, Tally]]:
    """What would be deleted with a farm or a block."""
    return [
        (_("Rows"), tally(Row.objects.filter(**{"block__farm" if isinstance(place, Farm) else "block": place}))),
        (_("Photos"), tally(place.photos.all())),
        *([(_("Videos"), tally(place.videos.all()))] if isinstance(place, Farm) else []),
        (_("Counts from photos, devices and by hand"), tally(place.observations.all())),
        (_("Picks"), tally(place.picks.all())),
    ]


@farm_view(Ability.OWN)
def delete_farm(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = ConfirmNameForm(request.POST or None, name=farm.name)
    if form.is_valid():
        layout.delete_farm(farm)
        messages.success(request, _("%(name)s was deleted.") % {"name": farm.name})
        return redirect("dashboards:farms")
    lost = [(_("Blocks"), tally(farm.blocks.all())), *contents(farm), (_("Days of weather"), tally(farm.weather.all()))]
    return render(request, "farms/delete.html", {"farm": farm, "form": form, "name": farm.name, "lost": lost})
