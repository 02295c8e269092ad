from datetime import timedelta

from django.apps import AppConfig
from django.db.models.signals import post_delete

from webapp import tasks

REFRESH = "webapp.forecasts.refresh.refresh_stale"
FETCH_WEATHER = "webapp.forecasts.open_meteo.fetch_due"


class ForecastsConfig(AppConfig):
    name = "webapp.forecasts"

    def ready(self) -> None:
        from webapp.forecasts.staleness import lender_deleted

        tasks.every(timedelta(seconds=10), REFRESH)
        tasks.every(timedelta(minutes=5), FETCH_WEATHER)
        post_delete.connect(lender_deleted, sender="farms.Block")
