from contextlib import ExitStack

from detection.media.photos import open_photo
from detection.media.quality import assess
from webapp.surveys.files import local_copy
from webapp.surveys.results import save_photo_result
from workers.attempt import Attempt, from_storage
from workers.detectors import detector_for


def count_photo(attempt: Attempt) -> None:
    job = attempt.job
    assert job.photo, "the photo lane holds only photos"
    with ExitStack() as stack:
        with from_storage():
            detector = detector_for(job.detector)
            path = stack.enter_context(local_copy(str(job.photo.original)))
        photo = open_photo(path)
        berries = detector.detect(photo)
        flags = assess(photo, berries)
    save_photo_result(job, berries=berries, manifest=detector.manifest, flag=flags[0].code if flags else "")
