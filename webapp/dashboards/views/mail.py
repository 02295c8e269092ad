"""Turning the weekly email on and off."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt

from webapp import tasks
from webapp.dashboards.apps import SEND_MAIL
from webapp.dashboards.models import WeeklyMail
from webapp.dashboards.weekly_mail import SEND_AT, set_wanted
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Farm


@farm_view(Ability.VIEW)
def choose(request: FarmRequest, farm: Farm) -> HttpResponse:
    membership = farm.memberships.get(user=request.user)
    if request.method == "POST":
        wanted = "on" in request.POST
        set_wanted(membership, wanted)
        tasks.start_chore(SEND_MAIL)
        messages.success(request, _("The weekly email is on.") if wanted else _("The weekly email is off."))
        return redirect("dashboards:weekly_mail", farm.pk)
    wish = WeeklyMail.objects.filter(membership=membership).first()
    context = {"farm": farm, "wish": wish, "possible": settings.MAIL_CONFIGURED, "send_at": SEND_AT}
    return render(request, "dashboards/weekly_mail.html", context)


@login_not_required
@csrf_exempt  # a mail program posts here with no cookie; the token is the proof
def stop(request: HttpRequest, token: UUID) -> HttpResponse:
    """Only a POST turns it off, since mail filters open every link."""
    wishes = WeeklyMail.objects.filter(token=token, wanted=True)
    if request.method == "POST":
        wishes.update(wanted=False)
    return render(request, "dashboards/stop_mail.html", {"wanted": wishes.exists()})
