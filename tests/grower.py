"""A person at a real site, over HTTP, without the cost of a browser."""

import csv
import io

import httpx

EMAIL, PASSWORD = "owner@example.org", "ripe-by-thursday"


class Grower(httpx.Client):
    def __init__(self, site_url, **options):
        super().__init__(base_url=site_url, timeout=120, trust_env=False, headers={"Origin": site_url}, **options)

    def submit(self, address, **request):
        return self.post(address, headers={"X-CSRFToken": self.cookies["csrftoken"]}, **request)

    def _enter(self, address, **answers):
        self.get(address).raise_for_status()
        assert self.submit(address, data=answers | {"password": PASSWORD}).is_redirect
        return self

    def sign_up(self, setup_link):
        return self._enter(setup_link, name="Owner", email=EMAIL)

    def sign_in(self):
        return self._enter("/sign-in/", username=EMAIL)

    def upload(self, farm_id, block_id, row_id, content):
        answers = {"block": block_id, "row": row_id, "shows": "bushes", "amount": 1}
        return self.submit(f"/farms/{farm_id}/upload/file/", data=answers, files={"file": ("image.jpg", content)})

    def download(self, address):
        return self.get(address).raise_for_status().content

    def table(self, farm_id, kind):
        return lines_in(self.download(f"/farms/{farm_id}/export/{kind}.csv"))


def lines_in(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
