"""Why a photo or a video cannot be counted."""


class MediaError(Exception):
    """`code` is stable, for programs and translations; `reason` is a sentence for the grower."""

    def __init__(self, code: str, reason: str) -> None:
        super().__init__(code, reason)
        self.code = code
        self.reason = reason

    def __str__(self) -> str:
        return self.reason


class PhotoError(MediaError):
    """Codes: unreadable, empty, not_a_photo, too_large, damaged."""


class VideoError(MediaError):
    """Codes: unreadable, not_a_video, too_large, damaged."""
