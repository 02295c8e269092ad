"""The farm's temperatures, and where they come from."""

import datetime as dt

from django.contrib import messages
from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from webapp import tasks
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.form_fields import errors_into
from webapp.farms.models import Farm, WeatherDay
from webapp.forecasts import open_meteo
from webapp.forecasts.apps import FETCH_WEATHER
from webapp.forecasts.forms.weather import OpenMeteoForm
from webapp.forecasts.models import WeatherFeed
from webapp.forecasts.views.common import posted, saved

RECENT = dt.timedelta(days=60)


@farm_view(Ability.VIEW)
def weather(request: FarmRequest, farm: Farm) -> HttpResponse:
    answers = posted(request, Ability.MANAGE)
    if answers and "stop" in answers:
        open_meteo.opt_out(farm)
        return saved(request, _("Nothing more is sent to Open-Meteo."), request.path)
    feed = WeatherFeed.objects.filter(farm=farm).first()
    form = OpenMeteoForm(answers, initial={"latitude": farm.latitude, "longitude": farm.longitude})
    if form.is_valid():
        with errors_into(form):
            given = form.cleaned_data
            key = given["api_key"] or (feed.api_key if feed and not given["forget_key"] else "")
            open_meteo.opt_in(farm, latitude=given["latitude"], longitude=given["longitude"], api_key=key)
            tasks.start_chore(FETCH_WEATHER)
            messages.success(request, _("Temperatures will be fetched twice a day."))
            return redirect(request.path)
    today = farm.today()
    measured = ~Q(source=WeatherDay.Source.OUTLOOK) & Q(day__lte=today)
    held = farm.weather.aggregate(
        newest=Max("day", filter=measured),
        recent=Count("pk", filter=measured & Q(day__gte=today - RECENT, day__lt=today)),
        fetched=Count("pk", filter=~Q(source=WeatherDay.Source.FARM)),
    )
    context = {"farm": farm, "form": form, "feed": feed, "held": held, "recent_days": RECENT.days}
    return render(request, "forecasts/weather.html", context)


@farm_view(Ability.VIEW)
def fetching(request: FarmRequest, farm: Farm) -> HttpResponse:
    return render(request, "forecasts/fetching.html", {"feed": WeatherFeed.objects.filter(farm=farm).first()})
