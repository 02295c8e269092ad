from django.apps import AppConfig
from django.db.models.signals import pre_delete

from webapp.farms.signals import spacing_changed, zone_changed


class SurveysConfig(AppConfig):
    name = "webapp.surveys"

    def ready(self) -> None:
        from webapp.surveys import files, observations, rezoning

        spacing_changed.connect(observations.follow_spacing)
        zone_changed.connect(rezoning.follow_zone)
        pre_delete.connect(files.discard_block_files, sender="farms.Block")
        pre_delete.connect(files.discard_farm_files, sender="farms.Farm")
