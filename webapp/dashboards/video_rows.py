"""A video's table of rows as CSV."""

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404

from detection.berries import STAGES
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Farm
from webapp.reports.writer import csv_response


@farm_view(Ability.VIEW)
def download(request: FarmRequest, farm: Farm, video_id: int) -> StreamingHttpResponse:
    seen = get_object_or_404(farm.videos, pk=video_id).observations.order_by("block__sort_key", "row__sort_key")
    lines = seen.values_list("day", "block__name", "row__name", *STAGES, "bushes")
    return csv_response(request, "video-rows", ["date", "block", "row", *STAGES, "bushes"], lines)
