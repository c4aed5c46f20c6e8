import pytest

from tests.support.ktr import chain, step

ROWS = {"n": list(range(40))}


@pytest.mark.parametrize("lines", ["1", "7..9,2,10,38..99", "3, 4,x", "1..5,5"])
def test_sample_rows(oracle, lines):
    oracle.check(chain(step("SampleRows", linesrange=lines, linenumfield="line")), ROWS)


@pytest.mark.parametrize(("size", "seed"), [(5, 1), (1, -7), (50, 1), (0, 1)])
def test_reservoir_sampling(oracle, size, seed):
    sampling = step("ReservoirSampling", reservoir_sampling={"sample_size": size, "seed": seed})
    assert "outputs" in oracle.check(chain(sampling), ROWS)
