"""Which videos a page lists, and which of them need a person."""

from django.db.models import Count, Exists, F, FloatField, OuterRef, Prefetch, Q, QuerySet
from django.db.models.functions import Cast, Least

from webapp.farms.models import Farm
from webapp.surveys.models import Analysis, Stretch, Video, VideoFile

WITHOUT_ROW = Q(row=None, headland=False) & (Q(immature__gt=0) | Q(semi_ripe__gt=0) | Q(ripe__gt=0))


def videos_of(farm: Farm) -> QuerySet[Video]:
    """Newest first, with `lacks_row` and `lacks_coverage`."""
    return with_lacks(farm.videos.order_by("-pk"))


def with_lacks(videos: QuerySet[Video]) -> QuerySet[Video]:
    stretches = Stretch.objects.filter(video=OuterRef("pk"))
    lacks = {
        "lacks_row": Exists(stretches.filter(WITHOUT_ROW)),
        "lacks_coverage": Exists(stretches.filter(too_short=True)),
    }
    return videos.annotate(**lacks)


def unsettled(videos: QuerySet[Video]) -> QuerySet[Video]:
    """Those with footage that will stay out of the totals until someone acts."""
    stuck = Q(analysis=None) | Q(analysis__state=Analysis.State.FAILED)
    return videos.filter(stuck | Q(day=None) | Q(lacks_row=True) | Q(lacks_coverage=True))


def for_list(videos: QuerySet[Video]) -> QuerySet[Video]:
    stretches = Stretch.objects.select_related("row__block").defer("row__geometry", "row__block__geometry")
    return (
        videos.select_related("analysis").defer("analysis__details").prefetch_related(Prefetch("stretches", stretches))
    )


def unfinished(farm: Farm) -> QuerySet[VideoFile]:
    """With `share`: how much of each has arrived."""
    arrived = Cast(Count("chunks"), FloatField()) * F("chunk_bytes") / F("size_bytes")
    return (
        farm.video_files.filter(video=None)
        .annotate(share=Least(arrived, 1.0, output_field=FloatField()))
        .order_by("name")
    )
