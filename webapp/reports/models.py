from django.conf import settings
from django.db import models
from django.utils import timezone

from webapp.farms.models import Farm, ImportBatch


class Draft(models.Model):
    """An uploaded sheet, kept while its questions are answered and its preview is read."""

    farm = models.ForeignKey(Farm, models.CASCADE, related_name="drafts")
    kind = models.CharField(max_length=10, choices=ImportBatch.Kind)
    name = models.CharField(max_length=255)
    file = models.FileField(max_length=255)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
