"""Why a file failed or was flagged, in a grower's words. Codes are stored, so each reader gets their own language."""

from django.utils.translation import gettext_lazy as _

REASONS = {
    "unreadable": _("The file could not be read. Upload it again."),
    "empty": _("The file is empty. Copy it from the camera again."),
    "not_a_photo": _("This is not a JPEG, PNG, HEIC, WebP or TIFF photo."),
    "too_large": _(
        "The photo is too large. The limits are 250 MB, and 250 megapixels for an ordinary JPEG, 65 for HEIC, PNG and "
        "TIFF, and 40 for WebP. Save it as a smaller, ordinary JPEG."
    ),
    "damaged": _("The file is damaged or was cut short while copying. Copy it from the camera again."),
    "missing": _("The file is no longer in the site's storage. Remove it here and upload it again."),
    "model": _("The detector model could not be loaded. Ask the farm's owner to check it, then try again."),
    "crashed": _("Counting stopped three times on this file. Try again, or save it as a smaller, ordinary JPEG."),
    "dark": _("The photo is too dark to tell ripe berries from green ones. Take it again in daylight."),
    "blurred": _("The photo is blurred. Stand still, tap the berries to focus, and take it again."),
    "too_distant": _("The berries are too small to count well. Stand about a metre from the bush."),
    "excluded": _("Someone left this photo out of the totals."),
}
VIDEO_REASONS = REASONS | {
    "not_a_video": _("This is not an MP4 or MOV video from a phone or an action camera."),
    "too_large": _("The video is too large. The limits for one file are 16 GB, 4 hours and a picture of 8K."),
    "missing": _("Part of the video is no longer in the site's storage. Upload it again."),
    "crashed": _("Counting stopped three times on this video. Try again, or film at a lower resolution."),
    "mixed_chapters": _("These files differ in picture size, so they are not one recording."),
    "blank": _("The video shows nothing. Check the lens cover and the light."),
}


def explain_video(code: str) -> str:
    return str(VIDEO_REASONS.get(code, code))


def explain(code: str) -> str:
    return str(REASONS.get(code, code))
