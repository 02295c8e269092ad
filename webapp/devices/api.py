"""The routes that devices call. Scripts' tables are added by `reports`."""

import logging
from collections import defaultdict
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import OperationalError
from django.http import FileResponse, HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from ninja import NinjaAPI, errors

from detection.inference.manifest import STARTER, load_manifest
from detection.media.errors import MediaError
from webapp.devices import schemas, sync
from webapp.devices.auth import ANYONE, DEVICE, DEVICE_WITH_PICTURE, ApiRequest, Refused
from webapp.devices.pictures import attach_picture, observations_of
from webapp.devices.schemas import refusals
from webapp.farms.entries import Outcome
from webapp.farms.models import Row
from webapp.farms.validation import in_words
from webapp.outages import RETRY_AFTER_S
from webapp.surveys.jobs import active_detector
from webapp.surveys.reasons import explain

logger = logging.getLogger(__name__)

BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

api = NinjaAPI(
    title="Bluecast API",
    version="1",
    description="Devices send berry counts, and scripts read ripeness and forecasts. A token opens one farm.",
    urls_namespace="api",
    docs_url=None,  # the reference page is the site's own, under its content security policy
    auth=DEVICE,
)


@api.post("/observations", response={200: schemas.BatchAnswer, **refusals(400, 413)}, summary="Send observations")
def observations(request: ApiRequest, batch: schemas.Batch) -> dict[str, Any]:
    """Each item is stored once however often it is sent, so after a time-out or a 5xx send the same batch again."""
    if len(batch.observations) > schemas.MAX_ITEMS:
        raise Refused(413, _("A batch may have at most %(limit)d observations.") % {"limit": schemas.MAX_ITEMS})
    sync.note_status(request.auth, batch.device, timezone.now())
    results = sync.receive(request.auth, batch.observations)
    return {"server_time": timezone.now(), "results": results}


@api.put(
    "/observations/{observation_id}/picture",
    auth=DEVICE_WITH_PICTURE,
    response={200: schemas.PictureAnswer, **refusals(400, 404, 409, 413, 422)},
    summary="Attach a picture",
    openapi_extra={"requestBody": {"required": True, "content": BYTES}},
)
def picture(request: ApiRequest, observation_id: UUID) -> dict[str, str]:
    """The body is the bytes of a JPEG, PNG, HEIC, WebP or TIFF file. The site keeps it and does not count it again."""
    observation = observations_of(request.auth).filter(external_id=str(observation_id)).first()
    if observation is None:
        raise Refused(404, _("This device has stored no observation with that id."))
    try:
        outcome = attach_picture(observation, request)
    except MediaError as error:
        raise Refused(422, explain(error.code)) from None
    if outcome is Outcome.CONFLICT:
        raise Refused(409, _("The observation already has another picture."))
    return {"status": outcome.value}


@api.get("/blocks", auth=ANYONE, response={200: schemas.FarmLayout, **refusals()}, summary="List blocks and rows")
def blocks(request: ApiRequest) -> dict[str, Any]:
    """The names that observations may use. Works with either kind of token."""
    farm, rows = request.auth.farm, defaultdict(list)
    for row in Row.objects.filter(block__farm=farm).values("block_id", "name", "plants", "length_m"):
        rows[row["block_id"]].append(row)
    return {
        "farm": farm.name,
        "farm_id": farm.pk,
        "timezone": farm.timezone,
        "server_time": timezone.now(),
        "blocks": [{**block, "rows": rows[block["pk"]]} for block in farm.blocks.values("pk", "name", "cultivar")],
    }


@api.get("/model", response={200: schemas.ActiveModel, **refusals()}, summary="Describe the farm's model")
def model(request: ApiRequest) -> dict[str, Any]:
    """The detector that the farm has made active, or else the starter model."""
    if own := active_detector(request.auth.farm):
        return {"name": own.name, "sha256": own.sha256, "size": own.onnx.size, "manifest": own.manifest}
    starter = load_manifest(STARTER)
    return {"name": starter.name, "sha256": starter.sha256, "size": STARTER.stat().st_size, "manifest": asdict(starter)}


@api.get(
    "/model/file",
    response={200: None, **refusals()},
    summary="Download the farm's model",
    openapi_extra={"responses": {200: {"content": BYTES}}},
)
def model_file(request: ApiRequest) -> FileResponse:
    """The ONNX file. Check it against the checksum from /model before using it."""
    own = active_detector(request.auth.farm)
    file, sha256 = (own.onnx.open("rb"), own.sha256) if own else (STARTER.open("rb"), load_manifest(STARTER).sha256)
    return FileResponse(file, content_type="application/octet-stream", headers={"ETag": f'"{sha256}"'})


@api.exception_handler(Refused)
def refused(request: HttpRequest, error: Any) -> HttpResponse:
    response = JsonResponse({"detail": str(error)}, status=error.status)
    if error.retry_after_s:
        response["Retry-After"] = error.retry_after_s
    return response


@api.exception_handler(errors.AuthenticationError)
def unknown_token(request: HttpRequest, error: Any) -> HttpResponse:
    detail = _("The token is missing, wrong or revoked. Send it as “Authorization: Bearer TOKEN”.")
    return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})


@api.exception_handler(errors.ValidationError)
def wrong_shape(request: HttpRequest, error: Any) -> HttpResponse:
    return refused(request, Refused(400, sync.explain([each | {"loc": each["loc"][-1:]} for each in error.errors])))


@api.exception_handler(ValidationError)
def unknown_name(request: HttpRequest, error: Any) -> HttpResponse:
    return refused(request, Refused(400, in_words(error)))


@api.exception_handler(OperationalError)
@api.exception_handler(OSError)
def outage(request: HttpRequest, error: Any) -> HttpResponse:
    logger.error("An API request met an outage: %s", error)
    return refused(request, Refused(503, _("The database or storage is not available. Try again."), RETRY_AFTER_S))
