import pytest

from tests.photos import jpeg
from webapp.surveys.photos import accept_photo


@pytest.fixture
def as_owner(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def add_photo(farm):
    def add(seed=0, taken="2026:07:01 09:30:00", **details):
        return accept_photo(farm=farm, file=jpeg(seed, taken), name=f"IMG_{seed}.jpg", **details).photo

    return add
