"""A farm's detector models, and the reviewed photos that a new one learns from."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.validators import FileExtensionValidator
from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from detection.inference.manifest import STARTER, Manifest, load_manifest
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.form_fields import errors_into
from webapp.farms.models import Farm
from webapp.farms.units import number_text
from webapp.surveys import changeover, detectors, jobs, training_set
from webapp.surveys.models import Changeover, DetectorModel

FIGURES = {
    "count_wape": _("Error of a photo's count"),
    "count_bias": _("Bias of the count"),
    "ripe_share_mae": _("Error of the ripe share"),
    "ap50_any_berry": _("Finding berries (AP50)"),
    "ap50_ripe": _("Finding ripe berries (AP50)"),
}


class ModelForm(forms.Form):
    onnx = forms.FileField(
        label=_("Model (model.onnx)"),
        widget=forms.FileInput({"accept": ".onnx"}),
        validators=[FileExtensionValidator(["onnx"], _("Only an ONNX file is accepted. A checkpoint can run code."))],
    )
    manifest = forms.FileField(label=_("Its manifest (model.json)"), widget=forms.FileInput({"accept": ".json"}))


def _card(model: DetectorModel | None, active: bool) -> dict[str, Any]:
    manifest = Manifest(**model.manifest) if model else load_manifest(STARTER)
    figures = [
        (label, number_text(figure, 2) if name.startswith("ap50") else f"{number_text(100 * figure, 1)}%")
        for name, label in FIGURES.items()
        if (figure := manifest.figures.get(name)) is not None
    ]
    return {"model": model, "manifest": manifest, "active": active, "figures": figures}


def _under_way(farm: Farm) -> dict[str, Any]:
    change = Changeover.objects.filter(farm=farm).select_related("model", "farm").first()
    return {
        "farm": farm,
        "change": change,
        "headway": changeover.headway(change) if change else None,
        "one_by_one": change is not None and change.model == jobs.active_detector(farm),
        "checking": farm.detector_models.filter(trial=DetectorModel.Trial.WAITING).exists(),
    }


def _page(request: FarmRequest, farm: Farm, form: ModelForm) -> HttpResponse:
    own = list(farm.detector_models.select_related("uploaded_by").order_by("-pk"))
    cards = [*(_card(model, model.active) for model in own), _card(None, not any(model.active for model in own))]
    sides = Counter(training_set.splits(farm).values())
    context = {
        "form": form,
        "cards": sorted(cards, key=lambda card: not card["active"]),
        "counted_otherwise": changeover.counted_otherwise(farm),
        "videos_counted_otherwise": changeover.videos_counted_otherwise(farm),
        "reviewed": sides.total(),
        "held_out": sides[training_set.VAL],
    }
    return render(request, "surveys/models.html", context | _under_way(farm))


@farm_view(Ability.REVIEW)
def models(request: FarmRequest, farm: Farm) -> HttpResponse:
    return _page(request, farm, ModelForm())


@farm_view(Ability.REVIEW)
def progress(request: FarmRequest, farm: Farm) -> HttpResponse:
    return render(request, "surveys/model_progress.html", _under_way(farm))


@farm_view(Ability.OWN)
@require_POST
def upload(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = ModelForm(request.POST, request.FILES)
    if form.is_valid():
        with errors_into(form):
            detectors.accept_model(farm=farm, uploaded_by=request.user, **form.cleaned_data)
            return redirect("surveys:models", farm.pk)
    return _page(request, farm, form)


@farm_view(Ability.OWN)
@require_POST
def use(request: FarmRequest, farm: Farm, model_id: int | None = None) -> HttpResponse:
    try:
        changeover.begin(farm, None if model_id is None else get_object_or_404(farm.detector_models, pk=model_id))
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect("surveys:models", farm.pk)


@farm_view(Ability.OWN)
@require_POST
def settle(request: FarmRequest, farm: Farm) -> HttpResponse:
    if "despite_failures" in request.POST:
        changeover.leave_failures(farm)
    else:
        changeover.cancel(farm)
    return redirect("surveys:models", farm.pk)


@farm_view(Ability.OWN)
@require_POST
def remove(request: FarmRequest, farm: Farm, model_id: int) -> HttpResponse:
    try:
        detectors.remove_model(get_object_or_404(farm.detector_models, pk=model_id))
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect("surveys:models", farm.pk)


@farm_view(Ability.REVIEW)
def download(request: FarmRequest, farm: Farm, layout: str) -> HttpResponseBase:
    if layout not in training_set.LAYOUTS:
        raise Http404
    if not training_set.reviewed_photos(farm).exists():
        messages.info(request, _("Review a few photos first. Only reviewed photos go into a set."))
        return redirect("surveys:models", farm.pk)
    name = slugify(f"{farm.name} {layout} {farm.today()}")
    return StreamingHttpResponse(
        training_set.zipped(training_set.LAYOUTS[layout](farm)),
        content_type="application/zip",
        headers={"Content-Disposition": content_disposition_header(True, f"{name}.zip")},
    )
