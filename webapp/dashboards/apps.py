from datetime import timedelta

from django.apps import AppConfig

from webapp import tasks

SEND_MAIL = "webapp.dashboards.weekly_mail.send_due"


class DashboardsConfig(AppConfig):
    name = "webapp.dashboards"

    def ready(self) -> None:
        tasks.every(timedelta(minutes=5), SEND_MAIL)
