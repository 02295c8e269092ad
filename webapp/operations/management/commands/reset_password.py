from argparse import ArgumentParser
from typing import Any

from axes.utils import reset as lift_lockout
from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.core.management import CommandError
from django.urls import reverse
from django.utils.encoding import force_bytes
from django.utils.http import urlsafe_base64_encode

from webapp.accounts.models import User
from webapp.commands import SiteCommand


class Command(SiteCommand):
    help = "Prints a one-time link with which a person chooses a new password. It needs no mail."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **_options: Any) -> str:
        user = User.objects.filter(email__iexact=email.strip(), is_active=True).first()
        if user is None:
            raise CommandError(f"Nobody signs in as {email}.")
        lift_lockout(username=user.email.lower())
        secret = [urlsafe_base64_encode(force_bytes(user.pk)), default_token_generator.make_token(user)]
        self.note("The link works once, for three days. If the site has another address, change the link's start.")
        return f"{settings.SITE_URL}{reverse('accounts:reset_confirm', args=secret)}"
