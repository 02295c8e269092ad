import json
import os
import threading
from contextlib import closing
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from detection.edge import files, sync, watch
from detection.edge.cli import app
from detection.edge.queue import Queue
from detection.inference.manifest import STARTER
from detection.media.annotate import to_jpeg
from detection.painter import paint_bush

ROWS = {"3": {"plants": 12, "length_m": 10}, "4": {"plants": None, "length_m": 9}, "5": {"plants": 120, "length_m": 99}}


@pytest.fixture(scope="session")
def bushes():
    """Three drawn photos, as JPEG bytes."""
    return [to_jpeg(paint_bush(seed, width=400, height=300, berries=14, berry_px=32)[0]) for seed in range(3)]


@pytest.fixture
def queue(tmp_path):
    with closing(Queue(tmp_path / "state")) as opened:
        yield opened


@pytest.fixture
def edge(tmp_path, monkeypatch):
    """Runs bluecast-edge on this test's own queue, without its pauses."""
    monkeypatch.setenv("BLUECAST_EDGE_DIR", str(tmp_path / "state"))
    monkeypatch.setattr(watch, "QUIET_SECONDS", 0)
    monkeypatch.setattr(files, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sync, "FIRST_WAIT_SECONDS", 0.01)
    return lambda *arguments: CliRunner().invoke(app, list(map(os.fspath, arguments)), catch_exceptions=False)


@pytest.fixture
def serve_http():
    """Serves `answer(request, body) -> (status, headers, body)` on loopback. An answer of None hangs up."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                if reply := answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0)))):
                    status, headers, body = reply
                    self.send_response(status)
                    for name, value in (headers | {"Content-Length": len(body)}).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

            do_POST = do_PUT = do_GET

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


class StandIn:
    """The device API, with the faults that the real site cannot be asked for."""

    def __init__(self):
        self.stored, self.pictures, self.faults, self.paths = {}, {}, [], []
        self.batch_limit = 1000
        self.model = STARTER.read_bytes()
        self.manifest = json.loads(STARTER.with_suffix(".json").read_text())

    def __call__(self, request, body):
        path = request.path.removeprefix("/api/v1/")
        self.paths.append(path)
        if path == "model/file":
            return 200, {}, self.model
        if path == "observations" and self.faults:
            return self.faults.pop(0)
        reply = {"server_time": datetime.now(UTC).isoformat()}
        if path == "blocks":
            blocks = [{"name": "North", "rows": [{"name": name, **size} for name, size in ROWS.items()]}]
            reply |= {"farm_id": 1, "timezone": "America/Los_Angeles", "blocks": blocks}
        elif path == "model":
            reply |= {"sha256": self.manifest["sha256"], "size": len(self.model), "manifest": self.manifest}
        elif path.endswith("/picture"):
            self.pictures[path.split("/")[1]] = body
            reply |= {"status": "stored"}
        elif len(items := json.loads(body)["observations"]) > self.batch_limit:
            return 413, {}, b""
        else:
            reply |= {"results": [{"id": item["id"]} | self.store(item) for item in items]}
        return 200, {"Content-Type": "application/json"}, json.dumps(reply).encode()

    def store(self, item):
        if item["row"] not in ROWS:
            return {"status": "rejected", "reason": f"North has no row {item['row']}."}
        if item["id"] in self.stored:
            return {"status": "duplicate" if self.stored[item["id"]] == item else "conflict", "reason": "Known id."}
        self.stored[item["id"]] = item
        return {"status": "stored"}


@pytest.fixture
def site(serve_http, monkeypatch):
    stand_in = StandIn()
    monkeypatch.setenv("BLUECAST_SERVER", serve_http(stand_in))
    monkeypatch.setenv("BLUECAST_TOKEN", "a-token")
    return stand_in
