"""docker-compose.yml as Compose reads it, and its services as plain processes. No image is built here."""

import ssl
import tomllib

import httpx
import pytest

from tests.conftest import ROOT
from tests.grower import PASSWORD, Grower
from tests.operations.test_serve import plant
from tests.photos import jpeg
from tests.services import S3, free_ports, program
from tests.site import wait_until
from tests.stack import Stack, compose_config


def published(config):
    ports = {name: service.get("ports", []) for name, service in config["services"].items()}
    return {name: [(port.get("host_ip"), port["published"]) for port in each] for name, each in ports.items() if each}


def test_only_the_site_is_published_and_everything_that_runs_is_watched(tmp_path):
    config = compose_config(tmp_path, PHOTO_WORKERS=5)
    assert published(config) == {"site": [("127.0.0.1", "8000")]}
    assert config["services"]["worker"]["deploy"]["replicas"] == 5
    del config["services"]["secrets"]
    assert all(each["healthcheck"] and each["restart"] == "unless-stopped" for each in config["services"].values())
    with_proxy = compose_config(tmp_path, COMPOSE_PROFILES="https", BLUECAST_URL="https://berries.test")
    assert published(with_proxy) == {"site": [("127.0.0.1", "8000")], "proxy": [(None, "80"), (None, "443")]}


def test_the_image_is_given_all_that_the_wheel_is_built_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = {*project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"], project["project"]["readme"]}
    admitted = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    assert needed | {"pyproject.toml", "requirements.txt"} <= admitted


@pytest.fixture(scope="module")
def s3():
    with S3() as server:
        yield server


def start_proxy(stack):
    """Its own file, kept to loopback and away from this machine's trusted certificates. Returns what trusts it."""
    quiet = f"admin off\ndefault_bind 127.0.0.1\nskip_install_trust\nhttp_port {free_ports(1)[0]}"
    text = stack.config["configs"]["caddyfile"]["content"].replace("admin off", quiet)
    (stack.folder / "Caddyfile").write_text(text.replace("site:8000", stack.here("site:8000", "proxy")))
    command = [program("caddy"), *stack.config["services"]["proxy"]["command"][1:-1], "Caddyfile"]
    stack.launch("proxy", command, XDG_DATA_HOME=str(stack.folder), XDG_CONFIG_HOME=str(stack.folder))
    wait_until(lambda: "certificate obtained successfully" in stack.log)
    return ssl.create_default_context(cafile=stack.folder / "caddy/pki/authorities/local/root.crt")


def test_behind_https_with_workers_that_share_only_the_database_redis_and_a_bucket(tmp_path, s3):
    url = f"https://localhost:{free_ports(1)[0]}"
    with Stack(tmp_path, shared_disk=False, COMPOSE_PROFILES="https", BLUECAST_URL=url, **s3.environment) as stack:
        secrets = {path.name: path.read_text().strip() for path in (tmp_path / "secrets").iterdir()}
        stack.make_secrets()
        assert secrets == {path.name: path.read_text().strip() for path in (tmp_path / "secrets").iterdir()}
        assert (stack.healthy("site"), stack.healthy("worker"), stack.healthy("postgres")) == (False, False, True)
        services = ["site", "worker", "video-worker", "forecast-worker", "scheduler"]
        stack.up(*services)  # all at once on an empty database, so they race to migrate it
        assert "no issues" in stack.run("check", "--deploy", "--fail-level", "WARNING").stdout
        link = stack.run("setup_link").stdout.strip()
        plant(stack)

        with Grower(url, verify=start_proxy(stack)) as grower:
            grower.sign_up(link)
            assert all(cookie.secure for cookie in grower.cookies.jar)
            photo = jpeg().read()
            page = grower.upload(1, 1, 1, photo).json()["url"]
            [counted] = wait_until(lambda: grower.table(1, "counts"))
            assert int(counted["immature"]) + int(counted["ripe"]) > 0
            assert grower.download(f"{page}original") == photo
            wait_until(lambda: stack.sql("SELECT 1 FROM forecasts_currentforecast WHERE made_at IS NOT NULL"))
            assert not list(tmp_path.glob("**/media/farms"))

            [(key,)] = stack.sql("SELECT original FROM surveys_photo")
            assert httpx.get(f"{s3.url}/private/{key}", trust_env=False).status_code == 403
            assert httpx.get(f"{stack.url}{page}original", trust_env=False).is_redirect

            # The bucket is emptied, and a backup puts it right.
            stack.run("backup", "backup.tar")
            s3.client().delete_object(Bucket="private", Key=key)
            assert grower.get(f"{page}original").status_code == 404
            assert stack.down(*services[1:]) == [0] * 4
            stack.run("restore", "backup.tar", "--replace")
            assert (grower.download(f"{page}original"), grower.table(1, "counts")) == (photo, [counted])

            stack.env["S3_BUCKET"] = "public"
            assert "Anybody can read the bucket" in stack.run("serve", "--port", "0", check=False).stderr

            s3.crash()
            assert grower.upload(1, 1, 1, jpeg(1).read()).status_code == 503
            stack.postgres.crash()
            assert (grower.get(link).status_code, stack.healthy("site")) == (503, False)
            stack.down("site")
            assert grower.get(link).status_code == 502

        assert "/setup/[hidden]/" in stack.log
        for secret in (*secrets.values(), s3.password, PASSWORD, link.split("/")[-2]):
            assert secret not in stack.log
        assert "Traceback" not in stack.log
