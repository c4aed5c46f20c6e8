"""Listens on loopback until it is interrupted."""

import secrets
import socket
from collections.abc import Callable

from waitress import create_server

from kettle_bridge.errors import KettleBridgeError
from kettle_bridge.lineage.service.app import MOST_BYTES, create_app
from kettle_bridge.lineage.service.watched_project import WatchedProject


def serve(project: WatchedProject, port: int, on_ready: Callable[[str], None]) -> None:
    """Port 0 takes a free one. `on_ready` gets the page's address, with the token."""
    token = secrets.token_urlsafe(32)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise KettleBridgeError(f"port {port} cannot be used: {error}. Name another with --port.") from None
    with listener:
        # Waitress reads a body before the application sees it. Up to its limit, the refusal is the application's.
        server = create_server(
            create_app(project, token), sockets=[listener], max_request_body_size=32 * MOST_BYTES, ident="kettle-bridge"
        )
        try:
            on_ready(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}")
            server.run()
        finally:
            server.close()
