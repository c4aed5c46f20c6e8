from tests.support.ktr import step
from tests.support.spanning import check_meeting


def test_streams_come_in_the_listed_order(oracle):
    listed = step("PrioritizeStreams", steps={"step": [{"name": f"{name} ready"} for name in "RSL"]})
    check_meeting(oracle.check, listed, [[]] * 3, {"n": [1, 2]}, {"n": [3]}, {"n": [4, 5]})
