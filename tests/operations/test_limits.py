import sys

from benchmarks import limits
from tests.needs import missing


def test_documented_limits_and_bombs_are_refused_within_a_gigabyte(tmp_path):
    if sys.platform != "linux":
        missing("only Linux can cap another process's memory")
    assert limits.run(tmp_path, leave_out=limits.HEAVY) == {}
