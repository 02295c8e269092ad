from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_save


class FarmsConfig(AppConfig):
    name = "webapp.farms"

    def ready(self) -> None:
        from webapp.farms.people import adopt_site_farms

        post_save.connect(adopt_site_farms, sender=settings.AUTH_USER_MODEL)
