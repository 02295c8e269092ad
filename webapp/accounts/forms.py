from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.password_validation import validate_password
from django.core.cache import cache
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from webapp.accounts.models import User
from webapp.accounts.tokens import token_hash

RESET_MAIL_PAUSE_S = 300
PASSWORD_HELP = _("At least 8 characters. A few unrelated words work well.")


class SignInForm(auth_forms.AuthenticationForm):
    username = forms.EmailField(
        label=_("Email"), widget=forms.EmailInput({"autofocus": True, "autocomplete": "username"})
    )
    error_messages = auth_forms.AuthenticationForm.error_messages | {
        "invalid_login": _("That email and password do not match.")
    }


class NewAccountForm(forms.Form):
    name = forms.CharField(label=_("Your name"), max_length=100, widget=forms.TextInput({"autocomplete": "name"}))
    email = forms.EmailField(label=_("Email"), max_length=254, widget=forms.EmailInput({"autocomplete": "username"}))
    password = forms.CharField(
        label=_("Password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=PASSWORD_HELP,
    )

    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"]
        if User.objects.filter(email__iexact=email).exists():
            raise ValidationError(_("Someone already signs in with this email."))
        return email

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        validate_password(password, User(email=self.cleaned_data.get("email", "")))
        return password


class ProfileForm(forms.ModelForm[User]):
    language = forms.ChoiceField(
        label=_("Language"),
        choices=[("", _("The same as my browser")), *settings.LANGUAGES],
        required=False,
        help_text=_("The Spanish was translated from English by a language model."),
    )

    class Meta:
        model = User
        fields = ["name", "language"]


class ResetForm(auth_forms.PasswordResetForm):
    def save(self, *args: Any, **options: Any) -> None:
        """One mail per address in a while, so that the form cannot be used to flood an inbox."""
        if cache.add(f"reset-mail-{token_hash(self.cleaned_data['email'].casefold())}", True, RESET_MAIL_PAUSE_S):
            super().save(*args, **options)
