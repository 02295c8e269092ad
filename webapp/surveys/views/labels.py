"""A printable sheet of one block's QR labels."""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Block, Farm
from webapp.surveys.labels import label_svg, label_url, only_this_computer

LABELS_PER_PAGE = 48  # eight sheets of six


class LabelsForm(forms.Form):
    block = forms.ModelChoiceField(Block.objects.none(), label=_("Block"), empty_label=None)
    site = forms.CharField(
        label=_("Address that phones use"),
        max_length=100,
        widget=forms.TextInput({"placeholder": "http://192.168.1.20:8000", "inputmode": "url"}),
    )

    def __init__(self, *args: Any, farm: Farm) -> None:
        super().__init__(*args)
        block: Any = self.fields["block"]
        block.queryset = farm.blocks.defer("geometry")
        self.fields["site"].error_messages["required"] = _("Type the address at which a phone opens this site.")

    def clean_site(self) -> str:
        typed = self.cleaned_data["site"]
        try:
            url = urlsplit(typed if "//" in typed else f"http://{typed}")
            usable = url.scheme in ("http", "https") and url.hostname and url.port != 0 and " " not in url.netloc
        except ValueError:
            usable = False
        if not usable:
            raise ValidationError(_("Type the address at which a phone opens this site."))
        site = f"{url.scheme}://{url.netloc}"
        if only_this_computer(site):
            raise ValidationError(_("That address works only on this computer."))
        return site


@farm_view(Ability.SURVEY)
def labels(request: FarmRequest, farm: Farm) -> HttpResponse:
    known = [settings.SITE_URL, request.build_absolute_uri("/").rstrip("/")]
    site = next((address for address in known if not only_this_computer(address)), "")
    first = farm.blocks.values_list("pk", flat=True).first()
    form = LabelsForm({"block": first, "site": site} | request.GET.dict(), farm=farm)
    context: dict[str, Any] = {"farm": farm, "form": form, "has_blocks": first is not None, "local_only": not site}
    if form.is_valid():
        rows = form.cleaned_data["block"].rows.defer("geometry")
        page = Paginator(rows, LABELS_PER_PAGE).get_page(request.GET.get("page"))
        codes = [(row, label_svg(label_url(form.cleaned_data["site"], row))) for row in page]
        context |= {"page": page, "labels": codes, "host": urlsplit(form.cleaned_data["site"]).netloc}
    return render(request, "surveys/labels.html", context)
