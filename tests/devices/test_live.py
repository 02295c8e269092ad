"""Against a real `bluecast serve`, set up by the commands that users' scripts call."""

import json
import re
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.conftest import ROOT
from tests.devices.items import item
from tests.needs import missing
from tests.site import BIN, Site


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("api"))
    (site.folder / "rows.csv").write_text("block,row,plants\nNorth,3,120\n")
    site.run("create_farm", "Hillside", "--timezone", "America/Los_Angeles")
    site.run("import_csv", "rows", "rows.csv", "--farm", "Hillside")
    site.token = site.run("add_device", "Cart", "--farm", "Hillside").stdout.removesuffix("\n")
    try:
        yield site.start()
    finally:
        site.stop()


def test_the_curl_example_in_the_docs_works(live):
    if not shutil.which("curl"):
        missing("curl is not installed")
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    command, answer = re.search(r"```sh\n(curl .*?)```.*?```json\n(.*?)```", page, re.DOTALL).groups()
    environment = live.env | {"SITE": live.url, "TOKEN": live.token, "no_proxy": "*"}
    printed = subprocess.run(["sh", "-c", command], env=environment, capture_output=True, check=True).stdout
    assert json.loads(printed)["results"] == json.loads(answer)["results"]


def test_concurrent_retries_store_each_item_once(live):
    items = [item(captured_at="2024-07-01T09:30:00-07:00") for _ in range(100)]

    def send(order):
        headers, body = {"Authorization": f"Bearer {live.token}"}, {"observations": items[::order]}
        return httpx.post(f"{live.url}/api/v1/observations", json=body, headers=headers, timeout=60, trust_env=False)

    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(send, [1, -1] * 3))
    outcomes = Counter(result["status"] for answer in answers for result in answer.json()["results"])
    assert outcomes == {"stored": 100, "duplicate": 500}
    assert (
        "2024-07-01,North,3,device,100,210,14,31,12.16" in live.run("export_csv", "ripeness", "--farm=Hillside").stdout
    )


@pytest.mark.parametrize(
    ("options", "paths"),
    [([], "--exclude-path-regex"), (["--read-only"], "--include-path-regex")],
    ids=["device", "script"],
)
def test_schemathesis_finds_no_server_error(live, options, paths):
    token = live.run("add_device", "Fuzzer", "--farm", "Hillside", *options).stdout.strip()
    command = [
        *(BIN / "schemathesis", "run", f"{live.url}/api/v1/openapi.json", paths, "ripeness|forecast"),
        *("--header", f"Authorization: Bearer {token}", "--seed=1", "--max-examples=25", "--phases=fuzzing"),
        "--checks=not_a_server_error,status_code_conformance,response_schema_conformance",
    ]
    run = subprocess.run(command, cwd=live.folder, env=live.env | {"no_proxy": "*"}, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
