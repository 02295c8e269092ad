from django import forms
from django.utils.translation import gettext_lazy as _

from webapp.forecasts.models import MAX_KEY_LENGTH


class OpenMeteoForm(forms.Form):
    latitude = forms.FloatField(label=_("Latitude"), min_value=-90, max_value=90, help_text=_("South is negative."))
    longitude = forms.FloatField(label=_("Longitude"), min_value=-180, max_value=180, help_text=_("West is negative."))
    api_key = forms.RegexField(
        r"^[!-~]+\Z",  # what a header can carry
        label=_("Open-Meteo key"),
        required=False,
        strip=True,
        max_length=MAX_KEY_LENGTH,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("Without a key, Open-Meteo is for non-commercial use only. A saved key is never shown again."),
    )
    forget_key = forms.BooleanField(label=_("Remove the saved key"), required=False)
