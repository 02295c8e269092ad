import errno
import ipaddress
import os
import socket
import threading
from argparse import ArgumentParser
from contextlib import closing
from typing import Any

import ifaddr
import waitress
from django.conf import settings
from django.core.management import CommandError
from django.core.servers.basehttp import get_internal_wsgi_application
from django.urls import reverse

from detection.inference.manifest import MAX_MODEL_BYTES
from detection.media.photos import MAX_FILE_BYTES
from webapp import datadir
from webapp.accounts.services import issue_setup_token, needs_setup
from webapp.commands import SiteCommand
from webapp.operations.checks import refuse_unsafe_start
from webapp.operations.supervisor import GRACE_S, Supervisor, stop_signal
from webapp.operations.sweeper import Sweeper
from webapp.surveys.models import Analysis
from webapp.tasks import CHORES_QUEUE

MAX_REQUEST_BYTES = max(MAX_FILE_BYTES, MAX_MODEL_BYTES) + 10**6  # one file and its form; videos come in chunks
WEB_THREADS = 8


def lan_addresses() -> list[str]:
    found = (ipaddress.ip_address(str(ip.ip)) for adapter in ifaddr.get_adapters() for ip in adapter.ips if ip.is_IPv4)
    return [str(address) for address in found if not address.is_loopback and not address.is_link_local]


class Command(SiteCommand):
    help = "Runs the site, its workers and the sweeper, until Ctrl-C or SIGTERM."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default 8000; 0 takes any free port")
        parser.add_argument("--lan", action="store_true", help="also answer phones and computers on this network")
        parser.add_argument(
            "--workers", type=int, default=1, help="photo workers; 0 when workers and sweeper run apart"
        )
        parser.add_argument("--no-link", action="store_true", help="keep the set-up link out of logged output")

    def handle(self, *, port: int, lan: bool, workers: int, no_link: bool, **_options: Any) -> None:
        if not 0 <= port <= 65535 or workers < 0:
            raise CommandError("The port must be from 0 to 65535, and the number of workers 0 or more.")
        refuse_unsafe_start(lan=lan)
        datadir.clear_leftovers(settings.FILE_UPLOAD_TEMP_DIR)
        with stop_signal() as stop, closing(Supervisor()) as supervisor:
            server = self._listen("0.0.0.0" if lan else "127.0.0.1", port)
            addresses = self._addresses(server.effective_port, lan)
            if workers:
                supervisor.start(Analysis.Lane.PHOTO.value, workers)
                supervisor.start(Analysis.Lane.VIDEO.value)
                supervisor.start(CHORES_QUEUE)
                threading.Thread(target=Sweeper().run, args=[stop], name="sweeper", daemon=True).start()
            self._announce(addresses, no_link)
            threading.Thread(target=server.run, name="site", daemon=True).start()
            supervisor.run(stop)
            server.accepting = False
            server.task_dispatcher.shutdown(cancel_pending=False, timeout=GRACE_S)

    def _listen(self, host: str, port: int) -> Any:
        application = get_internal_wsgi_application()
        proxy = {"trusted_proxy": settings.TRUSTED_PROXY, "trusted_proxy_headers": {"x-forwarded-for"}}
        try:
            return waitress.create_server(
                application,
                host=host,
                port=port,
                threads=WEB_THREADS,
                connection_limit=500,
                asyncore_use_poll=True,
                max_request_body_size=MAX_REQUEST_BYTES,
                recv_bytes=2**20,  # each read waits for the interpreter; 8 kB starves uploads on a busy site
                url_scheme="https" if settings.HTTPS else "http",
                ident="Bluecast",
                **(proxy if settings.TRUSTED_PROXY else {}),
            )
        except OSError as error:
            cause = "is in use, perhaps by Bluecast itself" if error.errno == errno.EADDRINUSE else "cannot be opened"
            raise CommandError(f"Port {port} {cause} ({error.strerror}). Choose another with --port.") from error

    def _addresses(self, port: str, lan: bool) -> list[str]:
        """Where the site answers, the one for this computer first. Mail links to the one that phones can reach."""
        hosts = lan_addresses() if lan else []
        if lan:
            name = socket.gethostname().lower()
            settings.ALLOWED_HOSTS += [*hosts, name, f"{name.removesuffix('.local')}.local"]
        if os.environ.get("BLUECAST_URL"):
            return [settings.SITE_URL]
        addresses = [f"http://{host}:{port}" for host in ["127.0.0.1", *hosts]]
        settings.SITE_URL = addresses[1 if hosts else 0]
        return addresses

    def _announce(self, addresses: list[str], no_link: bool) -> None:
        self.note(f"Data is kept in {settings.DATA_DIR}. Ctrl-C stops the site.")
        self.stdout.write(f"Bluecast is running at {addresses[0]}/")
        for address in addresses[1:]:
            self.stdout.write(f"On this network, without encryption: {address}/")
        if needs_setup() and no_link:
            self.stdout.write("The site has no owner yet. `bluecast setup_link` prints the link that creates one.")
        elif needs_setup():
            link = addresses[0] + reverse("accounts:setup", args=[issue_setup_token()])
            self.stdout.write(f"Open this one-time link to create the owner: {link}")
        self.stdout.flush()
