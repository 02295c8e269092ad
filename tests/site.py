"""The real `bluecast` command and a real `bluecast serve`, on a data folder of their own."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import httpx
import psycopg2

BIN = Path(sys.executable).parent
# The test process's own database and broker must not leak into a site under test.
OWN = ("BLUECAST_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "S3_", "AWS_", "PYTHONPATH")


def wait_until(condition, seconds=90, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(pause)
    return value


def children(parent):
    """Their command lines, by process id."""
    listing = subprocess.run(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], capture_output=True, text=True).stdout
    return {int(pid): words for pid, words in re.findall(rf"^\s*(\d+)\s+{parent}\s+(.*)", listing, re.MULTILINE)}


class Site:
    def __init__(self, folder, bin_folder=BIN, **environment):
        self.folder, self.bin = Path(folder), Path(bin_folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = self.folder / "data"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(OWN)}
        self.env |= {
            "BLUECAST_DATA_DIR": str(self.data),
            "BLUECAST_OPEN_METEO_URL": "unset:",
            "AWS_EC2_METADATA_DISABLED": "true",
            **environment,
        }
        self.process = self.url = self.setup_link = None
        self.database_url = environment.get("DATABASE_URL")

    def run(self, *arguments, check=True, program="bluecast"):
        command = [self.bin / program, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=180)
        assert not check or done.returncode == 0, done.stderr
        return done

    def start(self, *options, port=0):
        with (self.folder / "serve.out").open("w") as out, (self.folder / "serve.log").open("a") as log:
            command = [self.bin / "bluecast", "serve", "--port", str(port), *options]
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=out, stderr=log)
        self.url = wait_until(self._address)
        assert httpx.get(f"{self.url}/healthz", timeout=60, trust_env=False).status_code == 200
        link = re.search(r"owner: (\S+)", (self.folder / "serve.out").read_text())
        self.setup_link = link and link[1]
        return self

    def _address(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"running at (\S+)/\n", (self.folder / "serve.out").read_text())
        return found and found[1]

    @property
    def log(self):
        return (self.folder / "serve.log").read_text()

    def workers(self):
        """Process ids by queue."""
        found = {pid: re.search(r" -m workers (\w+)", words) for pid, words in children(self.process.pid).items()}
        return {queue[1]: pid for pid, queue in found.items() if queue}

    def photo_workers(self):
        return [self.workers()["photo"]]

    def sql(self, statement, *parameters, lock_wait_s=30):
        if self.database_url:
            with closing(psycopg2.connect(self.database_url)) as database, database, database.cursor() as cursor:
                cursor.execute(statement.replace("?", "%s"), parameters or None)
                return cursor.fetchall() if cursor.description else []
        with closing(sqlite3.connect(self.data / "bluecast.sqlite3", timeout=lock_wait_s)) as database, database:
            return database.execute(statement, parameters).fetchall()

    def stop(self, how=signal.SIGTERM):
        if self.process and self.process.poll() is None:
            self.process.send_signal(how)
            return self.process.wait(30)
        return None
