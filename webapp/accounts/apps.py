from datetime import timedelta

from django.apps import AppConfig

from webapp.tasks import every


class AccountsConfig(AppConfig):
    name = "webapp.accounts"

    def ready(self) -> None:
        every(timedelta(days=1), "webapp.accounts.services.forget_old_sessions")
