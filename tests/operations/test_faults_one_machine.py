"""The short form of benchmarks/faults.py. Each set-up has a file, so that the two can run side by side."""

from benchmarks import faults


def test_nothing_accepted_is_lost_or_counted_twice(tmp_path):
    faults.run("one-machine", tmp_path, photos=20)
