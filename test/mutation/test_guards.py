import pytest
from mutation.guards import GUARDS

from support import CHECKOUT


@pytest.mark.parametrize("guard", GUARDS, ids=lambda guard: guard.fault)
def test_each_guard_is_still_where_the_table_says(guard):
    assert guard.code in (CHECKOUT / "heimdall" / guard.file).read_text()
    assert (CHECKOUT / "test" / guard.tests.split()[0]).exists()
