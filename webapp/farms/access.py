"""Who may do what. Every view of a farm's data starts here."""

from collections.abc import Callable
from enum import StrEnum
from functools import wraps
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.template.response import SimpleTemplateResponse
from django.utils import timezone

from webapp.accounts.models import User
from webapp.farms.models import Farm, Membership, Role


class Ability(StrEnum):
    VIEW = "view"  # pages, photos and exports
    SURVEY = "survey"  # upload, count by hand, and correct a photo's row or date
    LOG_PICKS = "log_picks"  # picks, sample picks and losses
    REVIEW = "review"  # correct berries, exclude photos, write notes
    IMPORT = "import"  # import files and undo imports
    PLAN = "plan"  # harvest rules, expectations and the plan
    MANAGE = "manage"  # blocks, rows, settings and devices
    OWN = "own"  # people, detector models, and deleting the farm


ABILITIES: dict[str, frozenset[Ability]] = {
    Role.OWNER: frozenset(Ability),
    Role.MANAGER: frozenset(Ability) - {Ability.OWN},
    Role.AGRONOMIST: frozenset({Ability.VIEW, Ability.SURVEY, Ability.LOG_PICKS, Ability.REVIEW, Ability.IMPORT}),
    Role.SCOUT: frozenset({Ability.VIEW, Ability.SURVEY, Ability.LOG_PICKS}),
    Role.VIEWER: frozenset({Ability.VIEW}),
}


class FarmRequest(HttpRequest):
    """A request inside `farm_view`. Templates ask `{% if "survey" in request.abilities %}`."""

    user: User
    farm: Farm
    role: str
    abilities: frozenset[Ability]


def farms_of(user: User | AnonymousUser) -> QuerySet[Farm]:
    return Farm.objects.filter(memberships__user=user) if user.is_authenticated else Farm.objects.none()


def membership_for(user: User | AnonymousUser, farm_id: int, ability: Ability = Ability.VIEW) -> Membership:
    """An outsider gets 404, as for a farm that does not exist; a member who lacks the ability gets 403."""
    membership = get_object_or_404(Membership.objects.select_related("farm"), user=user.pk, farm=farm_id)
    if ability not in ABILITIES[membership.role]:
        raise PermissionDenied
    return membership


def farm_view(ability: Ability) -> Callable[[Callable[..., HttpResponseBase]], Callable[..., HttpResponseBase]]:
    """Turns the URL's `farm_id` into the view's second argument, and runs the view in the farm's time zone."""

    def decorate(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def guarded(request: FarmRequest, farm_id: int, **arguments: Any) -> HttpResponseBase:
            membership = membership_for(request.user, farm_id, ability)
            request.farm, request.role = membership.farm, membership.role
            request.abilities = ABILITIES[membership.role]
            with timezone.override(membership.farm.zone):
                response = view(request, membership.farm, **arguments)
                return response.render() if isinstance(response, SimpleTemplateResponse) else response

        return guarded

    return decorate
