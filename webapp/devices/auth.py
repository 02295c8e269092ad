"""What every API request passes before its body is read: a token, its rights, its pace and its size."""

from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _
from ninja.security import HttpBearer

from webapp.devices.models import Device
from webapp.devices.tokens import MAX_REQUESTS_PER_MINUTE, admit, holder_of

MIB = 2**20
MAX_BATCH_BYTES = 8 * MIB
MAX_PICTURE_BYTES = 50 * MIB


class ApiRequest(HttpRequest):
    auth: Device


class Refused(Exception):
    def __init__(self, status: int, detail: str, retry_after_s: int | None = None) -> None:
        super().__init__(detail)
        self.status, self.retry_after_s = status, retry_after_s


class Token(HttpBearer):
    def __init__(self, *, read_only: bool | None = None, max_bytes: int = MAX_BATCH_BYTES) -> None:
        """`read_only` is the kind of token needed, or None for either."""
        super().__init__()
        self.read_only, self.max_bytes = read_only, max_bytes

    def authenticate(self, request: HttpRequest, token: str) -> Device | None:
        device, now = holder_of(token.strip()), timezone.now()
        if device is None:
            return None
        if not admit(device, now):
            detail = _("A token may make %(limit)d requests a minute.") % {"limit": MAX_REQUESTS_PER_MINUTE}
            raise Refused(429, detail, 60 - now.second)
        if self.read_only is not None and device.read_only != self.read_only:
            # A device lives in a field and may be stolen, so its token does not open the farm's figures.
            raise Refused(403, _("This needs a read-only token.") if self.read_only else _("This token is read-only."))
        length = request.META.get("CONTENT_LENGTH", "")
        if length and int(length) > self.max_bytes:
            raise Refused(413, _("The body may be at most %(limit)d MiB.") % {"limit": self.max_bytes // MIB})
        return device


ANYONE = Token()
DEVICE = Token(read_only=False)
DEVICE_WITH_PICTURE = Token(read_only=False, max_bytes=MAX_PICTURE_BYTES)
READER = Token(read_only=True)
