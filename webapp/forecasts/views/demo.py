from typing import cast

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from webapp import tasks
from webapp.accounts.models import User
from webapp.farms.access import farms_of
from webapp.farms.views.farms import may_add_farms
from webapp.forecasts.apps import REFRESH
from webapp.forecasts.demo import NAME, create_demo_farm


@require_POST
def demo(request: HttpRequest) -> HttpResponse:
    """Opens the person's demo farm, making it first if they have none."""
    user = cast(User, request.user)
    if not may_add_farms(user):
        raise PermissionDenied
    with transaction.atomic():
        User.objects.select_for_update(no_key=True).get(pk=user.pk)  # a second tap waits here, then finds the farm
        farm = farms_of(user).filter(name=NAME, simulated=True).first()
        farm = farm or create_demo_farm(None if user.is_administrator else user)
    tasks.start_chore(REFRESH)
    return redirect("dashboards:farm", farm.pk)
