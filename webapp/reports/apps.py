from datetime import timedelta

from django.apps import AppConfig


class ReportsConfig(AppConfig):
    name = "webapp.reports"

    def ready(self) -> None:
        from webapp.tasks import every

        every(timedelta(hours=1), "webapp.reports.drafts.discard_abandoned")
