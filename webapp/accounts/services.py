from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import transaction
from django.http import HttpRequest
from django.utils.translation import gettext as _

from webapp.accounts.models import SetupLink, User
from webapp.accounts.tokens import new_token, token_hash


def needs_setup() -> bool:
    return not User.objects.filter(is_administrator=True).exists()


@transaction.atomic
def issue_setup_token() -> str:
    """A fresh token for the set-up link; earlier ones stop working."""
    token = new_token()
    SetupLink.objects.all().delete()
    SetupLink.objects.create(token_hash=token_hash(token))
    return token


def setup_token_is_valid(token: str) -> bool:
    return needs_setup() and SetupLink.objects.filter(token_hash=token_hash(token)).exists()


@transaction.atomic
def create_first_owner(*, token: str, email: str, password: str, name: str = "", language: str = "") -> User:
    used, _kinds = SetupLink.objects.filter(token_hash=token_hash(token)).delete()
    if not used or not needs_setup():
        raise ValidationError(_("This set-up link has been used or replaced."))
    return User.objects.create_superuser(email, password, name=name, language=language)


def forget_old_sessions() -> None:
    call_command("clearsessions")


def throttled_name(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Sign-in ignores letter case, so the count of failed tries must too."""
    return str((credentials or request.POST).get("username") or "").strip().lower()
