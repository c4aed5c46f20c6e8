import pytest

pytest.register_assert_rewrite("tests.hosts.cases", "tests.hosts.support")
