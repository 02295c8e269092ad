from django.apps import AppConfig
from django.core import checks


class OperationsConfig(AppConfig):
    name = "webapp.operations"

    def ready(self) -> None:
        from webapp.operations.checks import safe_settings

        checks.register(safe_settings, checks.Tags.security, deploy=True)
