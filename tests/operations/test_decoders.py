import errno
import io
import random

import pytest
from django.core.exceptions import ValidationError

from tests.operations import decoders as faulty
from webapp.surveys import decoders, photos
from webapp.surveys.decoders import DecoderDied, isolated


def test_a_file_that_crashes_its_decoder_is_refused_and_the_next_is_taken(add_photo, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(photos, "summarise", faulty.crash)
        with pytest.raises(ValidationError, match="damaged"):
            add_photo()
    assert add_photo().width == 480


def test_a_decoder_that_is_killed_costs_no_good_file(tmp_path):
    content = random.Random(0).randbytes(3_000_001)
    assert isolated(faulty.crash_once, io.BytesIO(content), str(tmp_path / "crashed")) == content


def test_a_decoder_that_hangs_is_stopped(monkeypatch):
    monkeypatch.setattr(decoders, "PATIENCE_S", 0.1)
    with pytest.raises(DecoderDied):
        isolated(faulty.hang, io.BytesIO())


def test_a_failing_disk_is_not_blamed_on_the_file(tmp_path):
    class Unreadable(io.BytesIO):
        def read(self, size):
            raise OSError(errno.EIO, "the disk failed")

    with pytest.raises(OSError, match="the disk failed"):
        isolated(faulty.crash_once, Unreadable(b"a photo"), str(tmp_path))
