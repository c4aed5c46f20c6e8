import pytest

from kettle_bridge.plan.session import Participant, Session


class Logged(Participant):
    def __init__(self, log, name, commit_order, refuses=False):
        self.log, self.name, self.commit_order, self.refuses = log, name, commit_order, refuses

    def prepare(self):
        if self.refuses:
            raise OSError("disk full")

    def commit(self):
        self.log.append(f"commit {self.name}")

    def close(self):
        self.log.append(f"close {self.name}")


def test_participants_are_shared_and_commit_in_their_order():
    log = []
    with Session() as session:
        file = session.shared("file", lambda: Logged(log, "file", 1))
        session.shared("table", lambda: Logged(log, "table", 0))
        assert session.shared("file", Participant) is file
    assert log == ["commit table", "commit file", "close table", "close file"]


def test_nothing_commits_if_one_cannot_prepare():
    log = []
    with pytest.raises(OSError, match="disk full"), Session() as session:
        session.shared("table", lambda: Logged(log, "table", 0))
        session.shared("file", lambda: Logged(log, "file", 1, refuses=True))
    assert log == ["close file", "close table"]


def test_nothing_commits_after_an_interrupt():
    log = []
    with pytest.raises(KeyboardInterrupt), Session() as session:
        session.shared("table", lambda: Logged(log, "table", 0))
        raise KeyboardInterrupt
    assert log == ["close table"]
