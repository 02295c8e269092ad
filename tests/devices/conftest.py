import pytest
from django.test import Client

from webapp.devices.tokens import add_device


@pytest.fixture
def connect(farm, rows):
    """Adds a device and returns a client that sends its token."""

    def add(name="Cart", farm=farm, **options):
        device, token = add_device(farm=farm, name=name, **options)
        client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})
        client.device = device
        return client

    return add


@pytest.fixture
def cart(connect):
    return connect()
