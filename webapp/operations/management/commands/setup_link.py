from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.urls import reverse

from webapp.accounts.services import issue_setup_token, needs_setup
from webapp.commands import SiteCommand


class Command(SiteCommand):
    help = "Prints the one-time link that creates the site's first owner. Earlier links stop working."

    def handle(self, **_options: Any) -> str:
        if not needs_setup():
            raise CommandError("The site has its owner. For a forgotten password, use reset_password.")
        return f"{settings.SITE_URL}{reverse('accounts:setup', args=[issue_setup_token()])}"
