"""The QR labels on row posts."""

from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import zxingcpp

from detection.media.colour import Pixels


class RowLabel(NamedTuple):
    block: str
    row: str
    farm: str = ""  # the farm's id on the site that printed the label


def parse_label(text: str) -> RowLabel | None:
    """From `<site>/walk/?farm=ID&block=NAME&row=NAME`. The address is only read, never visited."""
    try:
        url = urlsplit(text)
    except ValueError:
        return None
    query = {name: values[0] for name, values in parse_qs(url.query).items()}
    if not url.path.rstrip("/").endswith("/walk") or not {"block", "row"} <= query.keys():
        return None
    return RowLabel(query["block"], query["row"], query.get("farm", ""))


def nearest_label(grey: Pixels) -> tuple[RowLabel, float] | None:
    """The largest row label in view, and how far it is from the middle, in frames."""
    found = []
    for code in zxingcpp.read_barcodes(grey, formats=zxingcpp.BarcodeFormats(zxingcpp.QRCode), try_invert=False):
        if label := parse_label(code.text):
            near, far = (complex(corner.x, corner.y) for corner in (code.position.top_left, code.position.bottom_right))
            middle = (near + far) / 2
            off_centre = abs(complex(middle.real / grey.shape[1] - 0.5, middle.imag / grey.shape[0] - 0.5))
            found.append((abs(far - near), label, off_centre))
    return max(found)[1:] if found else None
