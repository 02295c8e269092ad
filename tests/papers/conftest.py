import pytest
import torch

from tests.papers import drawn


@pytest.fixture(autouse=True, scope="package")
def one_thread():
    """These tensors are too small to share out, and the other cores run other tests."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def data(tmp_path):
    return drawn.write_set(tmp_path / "set")
