"""Real PostgreSQL, Redis and S3 servers on loopback, each with its own port and folder.

`python -m tests.services COMMAND...` runs a command with DATABASE_URL and REDIS_URL pointing at fresh ones.
"""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import closing, suppress
from pathlib import Path

import psycopg2
import redis

from tests.needs import missing
from tests.site import wait_until


def program(name):
    return shutil.which(name) or missing(f"{name} is not on PATH; see tests/services.yml")


def free_ports(count):
    """Below the range that the system hands to outgoing connections, which could take one during a restart."""
    ports = set()
    while len(ports) < count:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", 12_000 + secrets.randbelow(20_000)))
            ports.add(probe.getsockname()[1])
    return list(ports)


class Server:
    """A context manager. `crash` and `start` again keep its port and its folder."""

    crash_signal = signal.SIGKILL
    user = None

    def __init__(self, password=None):
        self.password = password or secrets.token_hex(16)
        [self.port] = free_ports(1)
        self.process = None

    def __enter__(self):
        # Not under pytest's own folder, which only its user may enter.
        self.folder = Path(tempfile.mkdtemp(prefix="bluecast-service-"))
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_error):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "log"
        with log.open("a") as out:
            command = list(map(str, self.command))
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=out, stderr=out, user=self.user)

        def ready():
            assert self.process.poll() is None, log.read_text()
            with suppress(Exception):  # each client has its own errors for "not yet"
                self.ask()
                return True

        wait_until(ready)

    def crash(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(self.crash_signal)
            self.process.wait(30)


class Postgres(Server):
    crash_signal = signal.SIGQUIT  # no checkpoint: the next start has to recover from the log
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    durable = False

    def prepare(self):
        (self.folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(self.folder, self.user)
        # A linguistic collation, as most servers have; it sorts unlike SQLite.
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
        access = ["--username=bluecast", "--pwfile=password", "--auth=scram-sha-256"]
        create = [program("initdb"), "--no-sync", *locale, *access, "data"]
        done = subprocess.run(create, cwd=self.folder, user=self.user, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        self.command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""]
        self.command += [] if self.durable else ["-F"]

    @property
    def url(self):
        return f"postgres://bluecast:{self.password}@127.0.0.1:{self.port}/postgres"

    def ask(self):
        psycopg2.connect(self.url).close()


def new_database(server_url, name=None):
    """The URL of an empty database on that server."""
    name = name or f"site_{uuid.uuid4().hex}"
    with closing(psycopg2.connect(server_url)) as server:
        server.autocommit = True
        server.cursor().execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"


class Redis(Server):
    """It keeps nothing, so it always comes back empty."""

    def prepare(self):
        self.command = [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port]
        self.command += ["--save", "", "--requirepass", self.password]

    @property
    def url(self):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    def ask(self):
        with redis.Redis.from_url(self.url, retry=None) as client:
            client.ping()


class S3(Server):
    """SeaweedFS with a private bucket, and one that anybody may read."""

    def prepare(self):
        site = {"credentials": [{"accessKey": "bluecast", "secretKey": self.password}]}
        identities = [
            {"name": "site", "actions": ["Admin", "Read", "Write", "List"], **site},
            {"name": "anonymous", "actions": ["Read:public"]},
        ]
        (self.folder / "s3.json").write_text(json.dumps({"identities": identities}))
        listeners = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
        options = dict(zip(listeners, free_ports(len(listeners)), strict=True))
        self.port = options["s3.port"]
        options |= {"ip": "127.0.0.1", "dir": self.folder, "master.telemetry": "false", "volume.max": 50}
        options |= {"s3.config": "s3.json", "s3.port.iceberg": 0, "master.volumeSizeLimitMB": 64}
        options |= {f"{part}.localSocket": self.folder / f"{part}.sock" for part in ("filer", "s3")}
        options |= {"master.electionTimeout": "1s", "volume.minFreeSpace": "100MiB"}
        self.command = [program("weed"), "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def environment(self):
        keys = {"AWS_ACCESS_KEY_ID": "bluecast", "AWS_SECRET_ACCESS_KEY": self.password}
        return {"S3_BUCKET": "private", "S3_ENDPOINT_URL": self.url, "NO_PROXY": "127.0.0.1", **keys}

    def client(self):
        import boto3  # a quarter of a second that most tests need not spend
        from botocore.config import Config

        keys = {"aws_access_key_id": "bluecast", "aws_secret_access_key": self.password}
        config = Config(retries={"total_max_attempts": 1}, proxies={})
        return boto3.client("s3", endpoint_url=self.url, region_name="us-east-1", config=config, **keys)

    def ask(self):
        socket.create_connection(("127.0.0.1", self.port)).close()
        client = self.client()
        for bucket in {"private", "public"} - {each["Name"] for each in client.list_buckets()["Buckets"]}:
            client.create_bucket(Bucket=bucket)
        client.put_object(Bucket="private", Key="ready", Body=b"ready")
        client.delete_object(Bucket="private", Key="ready")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with Postgres() as database, Redis() as broker:
        status = subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": database.url, "REDIS_URL": broker.url})
    sys.exit(status)
