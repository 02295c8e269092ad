"""The site's device API, as seen over a poor connection."""

import ipaddress
import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import httpx

from detection.edge.errors import EdgeError, Outage, Refusal
from detection.edge.settling import Farm, Row, row_key

TIMEOUT = httpx.Timeout(30, connect=10)
JSON = {"Content-Type": "application/json"}
MAX_RETRY_AFTER_SECONDS = 3600
LOCAL_NETWORKS = tuple(
    ipaddress.ip_network(network)
    for network in (
        *("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16"),
        *("::1/128", "fc00::/7", "fe80::/10"),
    )
)


def require_local(host: str) -> None:
    try:
        addresses = [ipaddress.ip_address(found[4][0]) for found in socket.getaddrinfo(host, None)]
    except OSError as error:
        raise Outage(f"{host} cannot be found: {error}") from error
    if not all(any(address in network for network in LOCAL_NETWORKS) for address in addresses):
        raise EdgeError(
            f"{host} is outside the local network, where plain HTTP would show the token to others. "
            "Use its https:// address, or --allow-plain-http inside a VPN."
        )


class Site:
    def __init__(self, address: str, token: str, *, allow_plain_http: bool = False) -> None:
        try:
            url = httpx.URL(address.strip())
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise EdgeError("The site's address has to start with https:// or http://.")
        token = token.strip()
        if not (token and token.isascii() and token.isprintable()):
            raise EdgeError("That is not a device token. Copy it again from the site's Devices page.")
        self._must_be_local = url.scheme == "http" and not allow_plain_http
        self._client = httpx.Client(
            base_url=str(url).rstrip("/").removesuffix("/api/v1") + "/api/v1/",
            headers={"Authorization": f"Bearer {token}"},
            timeout=TIMEOUT,
            trust_env=not self._must_be_local,  # a proxy named in the environment could be anywhere
        )

    def close(self) -> None:
        self._client.close()

    def farm(self) -> tuple[Farm, datetime]:
        """The farm, and the site's time."""
        with self._request("GET", "blocks") as response:
            reply = response.json()
            rows = {
                row_key(block["name"], row["name"]): Row(row["name"], row["plants"], row["length_m"])
                for block in reply["blocks"]
                for row in block["rows"]
            }
            farm = Farm(str(reply["farm_id"]), ZoneInfo(reply["timezone"]), rows)
            return farm, datetime.fromisoformat(reply["server_time"])

    def send(self, observations: list[dict[str, Any]], *, backlog: int, model: str) -> list[tuple[str, str]]:
        """A status and a reason for each observation."""
        device = {"backlog": backlog, "model": model, "clock": datetime.now(UTC).isoformat()}
        # In ASCII: httpx's own encoding fails the whole batch on one folder name that is not UTF-8.
        body = json.dumps({"observations": observations, "device": device})
        with self._request("POST", "observations", content=body, headers=JSON) as response:
            results = {result["id"]: result for result in response.json()["results"]}
            return [(results[sent["id"]]["status"], results[sent["id"]].get("reason") or "") for sent in observations]

    def send_picture(self, item_id: str, jpeg: bytes) -> None:
        path = f"observations/{item_id}/picture"
        with self._request("PUT", path, content=jpeg, headers={"Content-Type": "image/jpeg"}) as response:
            if response.json()["status"] not in ("stored", "duplicate"):
                raise Outage("The site did not confirm the picture.")

    def model(self) -> tuple[str, int, dict[str, Any]]:
        """The checksum, size and manifest of the farm's model."""
        with self._request("GET", "model") as response:
            reply = response.json()
            return bytes.fromhex(reply["sha256"]).hex(), int(reply["size"]), dict(reply["manifest"])

    def download_model(self, target: Path, size: int) -> None:
        with self._request("GET", "model/file", stream=True) as response, target.open("wb") as file:
            for chunk in response.iter_bytes():
                if file.tell() + len(chunk) > size:
                    raise Outage("The model file is larger than the site said.")
                file.write(chunk)

    @contextmanager
    def _request(self, method: str, path: str, *, stream: bool = False, **body: Any) -> Iterator[httpx.Response]:
        if self._must_be_local:  # each time, since a name can point elsewhere once the device changes network
            require_local(self._client.base_url.host)
        try:
            with self._client.stream(method, path, **body) as response:
                if not (stream and response.is_success):
                    response.read()
                _raise_for_status(response)
                yield response
        except httpx.HTTPError as error:
            raise Outage(f"The site cannot be reached: {error}") from error
        except (ValueError, LookupError, TypeError) as error:
            raise Outage("The reply is not Bluecast's. Check the address, and any Wi-Fi sign-in page.") from error


def _raise_for_status(response: httpx.Response) -> None:
    status = response.status_code
    if response.is_success:
        return
    if response.is_redirect:
        raise Outage(f"The site redirects to {response.headers.get('Location')}. The token is not sent there.")
    if response.is_server_error or status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.REQUEST_TIMEOUT):
        wait = response.headers.get("Retry-After", "")
        retry_after = min(int(wait), MAX_RETRY_AFTER_SECONDS) if wait.isdecimal() else 0
        raise Outage(f"The site is busy or down ({status}).", retry_after)
    is_json = "json" in response.headers.get("Content-Type", "")
    detail = response.json()["detail"] if is_json else f"{response.reason_phrase}. Check the site's address."
    raise Refusal(f"The site answered {status}: {detail}", status)
