import os

import pytest


def missing(reason):
    """Skip a test that lacks outside data or a service, except in CI, where nothing may be missing."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)
