"""What the database steps share: their connection, and a look at the database while they are planned."""

from collections.abc import Iterator
from contextlib import contextmanager

from kettle_bridge.connectors.databases.client import Database
from kettle_bridge.documents.connections import find_connection
from kettle_bridge.documents.database import Connection
from kettle_bridge.errors import KettleBridgeError, UnsupportedError
from kettle_bridge.plan.session import Session
from kettle_bridge.steps.context import Step


def connection_of(step: Step, name: str | None = None) -> Connection:
    """The connection that the step's `<connection>` names. It opens nothing."""
    with _blaming(step):
        return find_connection(step.document, step.settings, name or step.options.text("connection"))


@contextmanager
def planning_database(step: Step, connection: Connection) -> Iterator[Database]:
    """For asking about fields. Not for a step that is `offline`."""
    assert not step.offline
    with _blaming(step), Session() as session:
        yield Database(session, connection)


@contextmanager
def _blaming(step: Step) -> Iterator[None]:
    try:
        yield
    except UnsupportedError as error:
        raise step.origin.claim(error) from None
    except KettleBridgeError as error:
        raise error if str(error).startswith(str(step.origin)) else step.error(str(error)) from None
