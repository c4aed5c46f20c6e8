import pytest

pytest.register_assert_rewrite("tests.udfs.cases", "tests.udfs.support")
