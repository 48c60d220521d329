import pytest

pytest.register_assert_rewrite("journeys", "runtime", "served", "stack")

from served import api, peer  # noqa: F401
