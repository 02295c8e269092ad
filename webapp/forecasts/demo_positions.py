"""Made-up positions for a simulated farm's rows, so that its map is more than a schematic."""

import cmath

from webapp.farms.models import Farm, Row

ORIGIN = (-140.0, 0.0)  # in the open Pacific: nobody's land, and on the equator a degree is as wide as it is tall
METRES_PER_DEGREE = 111_195
TILT = cmath.rect(1, 0.12)
HEADLAND_M, ROW_SPACING_M, USUAL_LENGTH_M = 14, 3.0, 100


def lay_out(farm: Farm, across: int = 2) -> None:
    """Blocks in `across` strips, their rows running from west to east."""
    rows = list(Row.objects.filter(block__farm=farm).order_by("block", "sort_key"))
    strip_m = max(row.length_m or USUAL_LENGTH_M for row in rows) + HEADLAND_M
    depths, strip, block_id = [0.0] * across, 0, None
    for row in rows:
        if row.block_id != block_id:
            strip, block_id = depths.index(min(depths)), row.block_id
            depths[strip] += HEADLAND_M
        depths[strip] += ROW_SPACING_M
        west = complex(strip * strip_m, -depths[strip])
        ends = (TILT * end / METRES_PER_DEGREE for end in (west, west + (row.length_m or USUAL_LENGTH_M)))
        line = [[round(ORIGIN[0] + end.real, 7), round(ORIGIN[1] + end.imag, 7)] for end in ends]
        row.geometry = {"type": "LineString", "coordinates": line}
    Row.objects.bulk_update(rows, ["geometry"], batch_size=100)
