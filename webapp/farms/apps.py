from django.apps import AppConfig


class FarmsConfig(AppConfig):
    name = "webapp.farms"
