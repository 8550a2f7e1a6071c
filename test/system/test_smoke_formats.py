"""The smoke test's readers of Apple's tools, which nothing else here runs."""

import pytest

from heimdall.base.units import MIB
from support.smoke import formats

VM_STAT = """Mach Virtual Memory Statistics: (page size of 16384 bytes)
Pages free:                               61996.
Pages inactive:                          377102.
Pages wired down:                        140000.
"Translation faults":                 912345678.
"""
DF = """Filesystem    1024-blocks      Used Available Capacity  Mounted on
map auto 1 home  309329920 10066329  18874368    36%    /Volumes/Disk 2
"""


def test_memory():
    assert formats.vm_stat(VM_STAT) == {"free": 61996 << 14, "inactive": 377102 << 14, "wired down": 140000 << 14}
    swap = formats.swap_usage("total = 10240.00M  used = 8981.50M  free = 1258.50M  (encrypted)\n")
    assert (swap["total"], swap["used"]) == (10240 * MIB, 8981.5 * MIB)


def test_df():
    assert formats.df(DF) == (309329920, 10066329, 18874368)


@pytest.mark.parametrize(("text", "seconds"), [(" 00:07\n", 7), ("01:02:03", 3723), ("02-00:00:01", 172801)])
def test_elapsed_time(text, seconds):
    assert formats.elapsed_seconds(text) == seconds
