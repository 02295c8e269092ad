"""Streams tables as CSV that Excel opens correctly and that imports again unchanged."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import islice

from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from webapp.reports.formulas import guard

Value = str | int | float | Decimal | date | time | None
Line = Sequence[Value]

BYTE_ORDER_MARK = "\ufeff"  # without it Excel reads UTF-8 in the system's code page
LINES_PER_CHUNK = 1000


def csv_response(
    request: HttpRequest, name: str, columns: Sequence[str], lines: Iterable[Line]
) -> StreamingHttpResponse:
    """A download of the table; `?separator=semicolon` gives the form that decimal-comma locales open."""
    chunks = csv_chunks(columns, lines, semicolons=request.GET.get("separator") == "semicolon")
    response = StreamingHttpResponse(chunks, content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, f"{slugify(name, True)}.csv") or ""
    return response


def csv_chunks(
    columns: Sequence[str], lines: Iterable[Line], *, semicolons: bool = False, bom: bool = True
) -> Iterator[str]:
    if bom:
        yield BYTE_ORDER_MARK
    remaining = iter(lines)
    chunk: list[Line] = [columns]
    while chunk:
        buffer = io.StringIO()
        writer = csv.writer(buffer, delimiter=";" if semicolons else ",")
        writer.writerows([_spell(value, semicolons) for value in line] for line in chunk)
        yield buffer.getvalue()
        chunk = list(islice(remaining, LINES_PER_CHUNK))


def _spell(value: Value, decimal_comma: bool) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return guard(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    number = Decimal(str(value))
    if not number.is_finite():
        return ""
    whole, _, fraction = f"{number:zf}".partition(".")
    fraction = fraction.rstrip("0")
    if len(fraction) == 3:
        fraction += "0"  # 1.234 could be a thousand and more; 1.2340 cannot
    return f"{whole}{',' if decimal_comma else '.'}{fraction}" if fraction else whole
