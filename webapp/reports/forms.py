from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext_lazy as _

from webapp.farms.models import Farm, ImportBatch, Row
from webapp.reports.exports.scope import Scope
from webapp.reports.sheet.grids import check_size
from webapp.reports.sheet.problems import SheetError
from webapp.surveys.models import Source

DAY = forms.DateInput(attrs={"type": "date"}, format="%Y-%m-%d")


class UploadForm(forms.Form):
    kind = forms.ChoiceField(label=_("What is in the file?"), choices=ImportBatch.Kind.choices)
    file = forms.FileField(
        label=_("CSV or xlsx file"), max_length=255, widget=forms.FileInput(attrs={"accept": ".csv,.tsv,.txt,.xlsx"})
    )

    def clean_file(self) -> "UploadedFile[bytes]":
        file: UploadedFile[bytes] = self.cleaned_data["file"]
        try:
            check_size(file.size or 0)
        except SheetError as error:
            raise forms.ValidationError(str(error)) from None
        return file


class ScopeForm(forms.Form):
    since = forms.DateField(label=_("From"), required=False, widget=DAY)
    until = forms.DateField(label=_("To"), required=False, widget=DAY)
    source = forms.ChoiceField(label=_("Source"), required=False, choices=[("", _("All sources")), *Source.choices])
    separator = forms.ChoiceField(
        label=_("Numbers"),
        required=False,
        choices=[("", _("12.5, with commas between cells")), ("semicolon", _("12,5, with semicolons between cells"))],
    )

    def __init__(self, farm: Farm, data: Any) -> None:
        super().__init__(data)
        self.fields["block"] = forms.ModelChoiceField(
            farm.blocks.all(), label=_("Block"), required=False, empty_label=_("All blocks")
        )
        self.fields["row"] = forms.ModelChoiceField(
            Row.objects.filter(block__farm=farm), required=False, widget=forms.HiddenInput
        )
        self.order_fields(["block"])

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", _("The last day must not be before the first."))

    def scope(self) -> Scope:
        return Scope(**{name: value for name, value in self.cleaned_data.items() if name != "separator"})
