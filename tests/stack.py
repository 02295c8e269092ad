"""docker-compose.yml without Docker: its commands, settings and health checks, run as plain processes.

Only what a container would keep apart is rewritten: folders, host names and ports. PostgreSQL is started by hand.
"""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

from tests.services import Postgres, free_ports, new_database, program
from tests.site import Site, children, wait_until

COMPOSE_FILE = Path(__file__).resolve().parent.parent / "docker-compose.yml"


def compose_config(folder, **dot_env):
    """As Compose itself reads the file, with these settings in .env."""
    shutil.copy(COMPOSE_FILE, folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in dot_env.items()))
    command = [program("docker-compose"), "config", "--format", "json"]
    done = subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.replace("$$", "$"))


class Stack(Site):
    """A context manager that starts PostgreSQL and Redis. A second worker is called "worker 2", and so on."""

    def __init__(self, folder, *, shared_disk=True, durable=False, **dot_env):
        super().__init__(folder)
        self._shared_disk, self._durable, self._bare = shared_disk, durable, self.env
        self._bare["PATH"] = f"{self.bin}{os.pathsep}{self._bare['PATH']}"
        self._port, self._redis_port = free_ports(2)
        self.url = f"http://127.0.0.1:{self._port}"
        self.config = compose_config(self.folder, **{"BLUECAST_URL": self.url} | dot_env)
        self.running, self.postgres = {}, None

    def __enter__(self):
        program("redis-server")
        with ExitStack() as stack:
            (self.folder / "secrets").mkdir()
            self.make_secrets()
            self.postgres = Postgres((self.folder / "secrets/database_password").read_text().strip())
            self.postgres.durable = self._durable
            self.database_url = new_database(stack.enter_context(self.postgres).url, "bluecast")
            stack.callback(self.stop)
            self.env = self._environment("site")
            self.up("redis")
            self._exits = stack.pop_all()
        return self

    def __exit__(self, *_error):
        self._exits.close()

    def make_secrets(self):
        subprocess.run(self._command("secrets"), env=self._bare, check=True)

    def _service(self, name):
        return self.config["services"][name.split()[0]]

    def here(self, text, name):
        """What that service's container would find, on this machine."""
        own = self.folder / name.replace(" ", "-")
        own.mkdir(exist_ok=True)
        places = {
            "/secrets/": f"{self.folder}/secrets/",
            "/data": self.data if self._shared_disk or name == "site" else own / "data",
            "/tmp/pulse": own / "pulse",
            "@postgres:": "@127.0.0.1:",
            "//redis:": "//127.0.0.1:",
            "site:": "127.0.0.1:",
            "redis-server": "redis-server --bind 127.0.0.1",
            "5432": self.postgres and self.postgres.port,
            "6379": self._redis_port,
            "8000": self._port,
        }
        anywhere = "|".join(rf"\b{old}\b" if old.isdigit() else re.escape(old) for old in places)
        return re.sub(anywhere, lambda found: str(places[found[0]]), text)

    def _command(self, name):
        return [self.here(word, name) for word in self._service(name)["command"]]

    def _environment(self, name):
        given = self._service(name).get("environment", {})
        return self._bare | {variable: self.here(value, name) for variable, value in given.items()}

    def healthy(self, name):
        kind, *words = [self.here(word, name) for word in self._service(name)["healthcheck"]["test"]]
        shell = ["sh", "-c"] if kind == "CMD-SHELL" else []
        return not subprocess.run([*shell, *words], env=self._environment(name), capture_output=True).returncode

    def launch(self, name, command=None, **environment):
        Path(self.here("/tmp/pulse", name)).unlink(missing_ok=True)
        with (self.folder / "serve.log").open("a") as log:
            command, environment = command or self._command(name), self._environment(name) | environment
            self.running[name] = subprocess.Popen(command, env=environment, cwd=self.folder, stdout=log, stderr=log)

    def up(self, *names):
        for name in names:
            self.launch(name)
        for name in names:
            wait_until(lambda name=name: self._is_up(name), seconds=180, pause=0.5)

    def _is_up(self, name):
        assert self.running[name].poll() is None, self.log
        return self.healthy(name)

    def down(self, *names, how=signal.SIGTERM):
        for name in names:
            self.running[name].send_signal(how)
        return [self.running.pop(name).wait(30) for name in names]

    def photo_workers(self):
        supervisors = [process for name, process in self.running.items() if name.split()[0] == "worker"]
        return [pid for process in supervisors for pid in children(process.pid)]

    def stop(self):
        self.down(*[name for name in self.running if name != "redis"])
        self.down(*self.running)
