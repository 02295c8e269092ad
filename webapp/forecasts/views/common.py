"""What the forecast pages share."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponseRedirect, QueryDict

from webapp import tasks
from webapp.farms.access import Ability, FarmRequest
from webapp.forecasts.apps import REFRESH


def posted(request: FarmRequest, ability: Ability) -> QueryDict | None:
    """For a page that everyone may read and only some may write to."""
    if request.method != "POST":
        return None
    if ability not in request.abilities:
        raise PermissionDenied
    return request.POST


def saved(request: FarmRequest, message: str, url: str) -> HttpResponseRedirect:
    """Wakes a worker now: someone is waiting to see the forecast follow."""
    tasks.start_chore(REFRESH)
    messages.success(request, message)
    return HttpResponseRedirect(url)
