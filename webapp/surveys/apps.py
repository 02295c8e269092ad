from datetime import timedelta

from django.apps import AppConfig
from django.db.models.signals import pre_delete

from webapp import tasks
from webapp.farms.signals import spacing_changed, zone_changed


class SurveysConfig(AppConfig):
    name = "webapp.surveys"

    def ready(self) -> None:
        from webapp.surveys import changeover, detectors, files, observations, rezoning
        from webapp.surveys.videos import stored, stretches

        tasks.every(changeover.ADVANCE_EVERY, changeover.ADVANCE)
        tasks.every(detectors.TRY_EVERY, detectors.TRY_NEXT)
        spacing_changed.connect(observations.follow_spacing)
        zone_changed.connect(rezoning.follow_zone)
        pre_delete.connect(files.discard_block_files, sender="farms.Block")
        pre_delete.connect(files.discard_farm_files, sender="farms.Farm")
        spacing_changed.connect(stretches.follow_plants)
        pre_delete.connect(stored.discard_picture, sender="surveys.VideoPicture")
        pre_delete.connect(stored.discard_farm_videos, sender="farms.Farm")
        tasks.every(timedelta(hours=1), "webapp.surveys.videos.transfers.discard_abandoned")
