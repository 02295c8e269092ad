"""Passes every limit of docs/limits.md on a real site whose processes may take 1 GB each, and times the answers.

python -m benchmarks.limits        (Linux only)
"""

import http.client
import importlib
import json
import os
import re
import resource
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import django
import httpx

from tests.devices.items import item
from tests.grower import Grower
from tests.photos import jpeg
from tests.site import Site

MEMORY_BYTES = 10**9
DOCUMENT = Path(__file__).resolve().parent.parent / "docs/limits.md"
LINE = re.compile(r"^\| [^|]+ \| ([\d,]+) ?([^|]*) \| `([\w.]+):(.+)` \|$", re.MULTILINE)
UNITS = {"": 1, "kB": 10**3, "MB": 10**6, "GB": 10**9, "MiB": 2**20, "hours": 3600}
UNITS |= dict.fromkeys(["million", "million samples", "megapixels"], 10**6)
FARM = "/farms/1"
# These move or decode hundreds of megabytes, and take most of the time.
HEAVY = {
    "photos.MAX_FILE_BYTES",
    "manifest.MAX_MODEL_BYTES",
    "table.MAX_DISTINCT_CELLS",
    "allowed: PNG of 64 megapixels, with alpha",
}


def limits():
    """As the table gives them, each checked against the code. A key is the module's last name and the constant."""
    found = {}
    for number, unit, module, constant in LINE.findall(DOCUMENT.read_text()):
        name, _, key = constant.rstrip('"]').partition('["')
        value = getattr(importlib.import_module(module), name)
        value = value[key] * 10**6 if key else value
        assert int(number.replace(",", "")) * UNITS[unit] == value, f"docs/limits.md is wrong about {constant}"
        found[f"{module.rpartition('.')[2]}.{key or name}"] = value
    assert len(found) == DOCUMENT.read_text().count("` |\n")
    return found


class Sender(Grower):
    """Each way into the site. `seconds` is how long the site took over its slowest answer."""

    seconds = 0

    def send(self, *arguments, **options):
        response = super().send(*arguments, **options)
        self.seconds = max(self.seconds, response.elapsed.total_seconds())
        return response

    def photo(self, content):
        return self.upload(1, 1, 1, content)

    def form(self, address, **answers):
        return self.submit(f"{FARM}/{address}", data=answers)

    def file(self, address, content, **answers):
        response = self.submit(f"{FARM}/{address}", data=answers, files={"file": ("a", content)})
        return self.get(response.headers["Location"]) if response.is_redirect else response

    def sheet(self, content, kind="rows"):
        return self.file("import/", content.encode() if isinstance(content, str) else content, kind=kind)

    def offer(self, size, probe):
        answers = {"name": "a.mp4", "size": size, "shows": "unknown"}
        return self.submit(f"{FARM}/videos/add/offer/", data=answers, files={"probe": ("probe", probe)})

    def video(self, content):
        from webapp.surveys.videos.transfers import read_probe

        with tempfile.TemporaryFile() as file:
            file.write(content)
            probe = read_probe(file, len(content))
        address = self.offer(len(content), probe).json()["url"]
        self.put(f"{address}0", content=content, headers={"X-CSRFToken": self.cookies["csrftoken"]}).raise_for_status()
        return self.offer(len(content), probe)

    def model(self, onnx, manifest):
        files = {"onnx": ("model.onnx", onnx), "manifest": ("model.json", manifest)}
        return self.submit(f"{FARM}/models/upload/", files=files)

    def api(self, content, method="POST", address=""):
        return self.request(method, f"/api/v1/observations{address}", content=content, headers=self.token)

    def batch(self, *items):
        return self.api(json.dumps({"observations": items}))

    def announce(self, length):
        """Only the headers: the body must not be waited for."""
        with closing(http.client.HTTPConnection(self.base_url.host, self.base_url.port, timeout=60)) as line:
            line.request("POST", f"{FARM}/upload/file/", headers={"Content-Length": str(length)})
            return httpx.Response(line.getresponse().status)


def cases(site, to):
    """By limit: what passes it, given the first number that does, and the status or words of the refusal."""
    from benchmarks import oversized as big
    from detection.inference.manifest import STARTER
    from webapp.farms.entries import digest_of

    def side(pixels):
        return 2 * int(pixels**0.5 / 2 + 1)

    def too_fast(count):
        site.sql("UPDATE devices_device SET requests_that_minute = ?, last_contact_at = '2100-01-01'", count - 1)
        response = to.batch()
        site.sql("UPDATE devices_device SET requests_that_minute = 0")
        return response

    def marked(count):
        address = to.video(big.walk()).json()["url"]
        [(file_id,)] = site.sql("SELECT id FROM surveys_videofile WHERE video_id IS NOT NULL")
        site.run("shell", "--command", "from workers.analysis import work_through; work_through('video')")
        parts = {"start": range(count), **{name: [""] * count for name in ("block", "row", "shows", "amount")}}
        answers = {name: list(values) for name, values in parts.items()}
        return to.submit(address, data=answers | {"action": "marks", "footage": digest_of(file_id)})

    def unfinished(count):
        return [to.offer(1000 + number, b"....ftyp") for number in range(count)][-1]

    def wrong_passwords(count):
        guess = {"username": "nobody@example.org", "password": "wrong"}
        return [to.submit("/sign-in/", data=guess) for _guess in range(count)][-1]

    def different_values(count):
        lines = (f"2025-07-01,b{n},r{n},hand,1,1,1,m{n},c{n},i{n}\n" for n in range(count // 5 + 1))
        return to.sheet("date,block,row,source,immature,semi_ripe,ripe,model,camera,id\n" + "".join(lines), "counts")

    def review(count):
        berries = [{"box": [1, 1, 9, 9], "stage": "ripe"}] * count
        return to.submit(f"{FARM}/review/1/", json={"berries": berries, "seen": []})

    photo, sheet, rows = "photo is too large", "xl/worksheets/sheet1.xml", "block,row,plants\n"
    manifest = STARTER.with_suffix(".json").read_bytes()
    return {
        "photos.MAX_FILE_BYTES": (lambda n: to.photo(jpeg().read().ljust(n)), photo),
        "photos.JPEG": (lambda n: to.photo(big.jpeg_claiming(side(n))), photo),
        "photos.MAX_PROGRESSIVE_SAMPLES": (
            lambda n: to.photo(big.jpeg_claiming(side(n / 1.5), progressive=True)),
            photo,
        ),
        "photos.HEIF": (lambda n: to.photo(big.heic_claiming(side(n))), photo),
        "photos.PNG": (lambda n: to.photo(big.picture("PNG", (side(n), side(n)), "1")), photo),
        "photos.TIFF": (lambda n: to.photo(big.picture("TIFF", (side(n), side(n)), "1")), photo),
        "photos.WEBP": (lambda n: to.photo(big.webp_claiming(side(n))), photo),
        "reviews.MAX_BERRIES_IN_REVIEW": (review, "at most 50000 berries"),
        "videos.MAX_VIDEO_BYTES": (lambda n: to.offer(n, b"....ftyp"), "video is too large"),
        "videos.MAX_SECONDS": (lambda n: to.video(big.clip(times=[0, n, n + 1])), "video is too large"),
        "videos.MAX_FRAME_PIXELS": (lambda n: to.video(big.clip((side(n), side(n)))), "video is too large"),
        "corrections.MAX_STRETCHES": (marked, "at most 1000 parts"),
        "transfers.MAX_UNFINISHED": (unfinished, "Too many uploads"),
        "grids.MAX_BYTES": (lambda n: to.sheet(bytes(n)), "over 100 MB"),
        "grids.MAX_LINES": (lambda n: to.sheet(rows + "North,1,1\n" * n), "over 600,000 lines"),
        "grids.MAX_CSV_CELLS": (lambda n: to.sheet(rows + "," * n), "20,000,000 cells"),
        "table.MAX_DISTINCT_CELLS": (different_values, "2,000,000"),
        "grids.MAX_UNPACKED_BYTES": (lambda n: to.sheet(big.xlsx_with(sheet, bytes(n))), "too large to open"),
        "grids.MAX_TAGS": (lambda n: to.sheet(big.xlsx_with(sheet, b"<c/>" * n)), "too large to open"),
        "grids.MAX_LAYOUT_TAGS": (
            lambda n: to.sheet(big.xlsx_with("xl/styles.xml", b"<xf/>" * n)),
            "too large to open",
        ),
        "rows.MAX_BLOCKS": (lambda n: to.sheet(rows + "".join(f"B{i},1,1\n" for i in range(n))), "2000 blocks"),
        "rows.MAX_ROWS": (lambda n: to.sheet(rows + "North,1,1\n" * n), "100000 rows"),
        "geojson.MAX_BYTES": (lambda n: to.file("blocks/map/positions/", bytes(n)), "over 20 MB"),
        "geojson.MAX_BRACKETS": (lambda n: to.file("blocks/map/positions/", b"[" * n), "300,000 points"),
        "manifest.MAX_MODEL_BYTES": (lambda n: to.model(bytes(n), manifest), "larger than 256 MB"),
        "manifest.MAX_MANIFEST_BYTES": (lambda n: to.model(b"onnx", manifest.ljust(n)), "too large to be a manifest"),
        "schemas.MAX_ITEMS": (lambda n: to.batch(*[item()] * n), 413),
        "auth.MAX_BATCH_BYTES": (lambda n: to.api(bytes(n)), 413),
        "schemas.MAX_BERRIES_LISTED": (lambda n: to.batch(item(berries=[{"stage": "ripe"}] * n)), "at most 20000"),
        "auth.MAX_PICTURE_BYTES": (lambda n: to.api(bytes(n), "PUT", f"/{item()['id']}/picture"), 413),
        "tokens.MAX_REQUESTS_PER_MINUTE": (too_fast, 429),
        "observations.MAX_BERRIES": (
            lambda n: to.batch(item(row="1", counts={"immature": n, "semi_ripe": 0, "ripe": 0})),
            "100000000",
        ),
        "models.MAX_COVERAGE": (lambda n: to.batch(item(row="1", bushes=n)), "100000"),
        "names.MAX_NAME_LENGTH": (lambda n: to.form("blocks/new/", name="N" * n), "at most 100 characters"),
        "models.MAX_NOTE_LENGTH": (lambda n: to.form("report/", text="N" * n), "at most 4000 characters"),
        "layout.MAX_ROWS_AT_ONCE": (
            lambda n: to.form("blocks/1/rows/", first=1, last=n, plants=1),
            "at most 2000 rows",
        ),
        "serve.MAX_REQUEST_BYTES": (to.announce, 413),
        "settings.DATA_UPLOAD_MAX_MEMORY_SIZE": (lambda n: to.form("report/", text="N" * n), 400),
        "settings.DATA_UPLOAD_MAX_NUMBER_FIELDS": (lambda n: to.form("report/", text=["N"] * n), 400),
        "settings.AXES_FAILURE_LIMIT": (wrong_passwords, 429),
    }


def bombs(to):
    """Small files that unpack to far more, and the largest photos that must get through."""
    from benchmarks import oversized as big

    def three_at_once(content):
        with ThreadPoolExecutor(3) as phones:
            answers = list(phones.map(to.photo, [content + bytes(number) for number in range(3)]))
        return min(answers, key=lambda answer: '"undated"' in answer.text)

    return {
        "JPEG of 4 gigapixels": (lambda: to.photo(big.jpeg_claiming(65_000)), "photo is too large"),
        "PNG text of 200 MB": (lambda: to.photo(big.png_with_text(200 * 10**6)), "damaged"),
        "XML entities, 10 deep": (lambda: to.sheet(big.entity_bomb()), "damaged"),
        "JSON nested a million deep": (lambda: to.api(b"[" * 10**6), 400),
        "JSON of 2.7 million objects": (lambda: to.api(b'{"observations":[' + b"{}," * 2_700_000 + b"{}]}"), 413),
        "allowed: 3 JPEGs of 200 megapixels": (
            lambda: three_at_once(big.picture("JPEG", (16320, 12240), "L")),
            "undated",
        ),
        "allowed: PNG of 64 megapixels, with alpha": (
            lambda: to.photo(big.picture("PNG", (8000, 8000), "RGBA", compress_level=1)),
            "undated",
        ),
    }


def run(folder, leave_out=()):
    """Returns the cases that were not answered as they should be."""
    from tests.operations.test_serve import plant

    site, table, wrong = Site(folder), limits(), {}
    try:
        site.start("--workers", "0")
        resource.prlimit(site.process.pid, resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))  # children inherit it
        plant(site)
        with Sender(site.url) as to:
            to.sign_up(site.setup_link).photo(jpeg().read())
            to.token = {
                "Authorization": f"Bearer {site.run('add_device', 'Cart', '--farm', 'Hillside').stdout.strip()}"
            }
            passing = cases(site, to)
            assert passing.keys() == table.keys(), passing.keys() ^ table.keys()
            tries = {
                name: (lambda n=table[name] + 1, send=send: send(n), said) for name, (send, said) in passing.items()
            }
            for name, (send, expected) in (tries | bombs(to)).items():
                if name in leave_out:
                    continue
                to.seconds = 0
                answer = send()
                print(f"{to.seconds:6.2f} s  {answer.status_code}  {name}", flush=True)
                if not (answer.status_code == expected if isinstance(expected, int) else expected in answer.text):
                    wrong[name] = " ".join(re.sub("<[^>]*>", " ", answer.text).split())[-500:]
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{site.process.pid}/status").read_text())[1]
        print(f"The site's own process peaked at {int(peak) / 1000:.0f} MB.")
    finally:
        site.stop()
    if "MemoryError" in site.log or "A decoder ended" in site.log:
        wrong["memory"] = site.log[-2000:]
    return wrong


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"BLUECAST_DATA_DIR": scratch, "DJANGO_SETTINGS_MODULE": "webapp.settings"}
        django.setup()
        raise SystemExit(run(Path(scratch)) or 0)
