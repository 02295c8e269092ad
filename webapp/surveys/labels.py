"""QR labels for row posts. They open the walking page, and name the row in a video."""

import ipaddress
from urllib.parse import urlsplit

import segno
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from webapp.farms.models import Row

MASK = 2  # any of the eight reads well; trying them all takes most of the time that a sheet needs


def only_this_computer(address: str) -> bool:
    """On a phone, such an address would mean the phone itself."""
    host = (urlsplit(address).hostname or "localhost").rstrip(".")
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return number.is_loopback or number.is_unspecified


def label_url(site: str, row: Row) -> str:
    """By name, so that a device with no list of rows can still read where it is."""
    return site + reverse("surveys:scan", query={"farm": row.block.farm_id, "block": row.block.name, "row": row.name})


def label_svg(url: str) -> SafeString:
    code = segno.make_qr(url, error="M", mask=MASK)
    return mark_safe(code.svg_inline(omitsize=True, svgclass="label-code", lineclass=None))  # only a path of squares
