"""How the bridge in a host proves that it is the one that Python waits for."""

import socket
from contextlib import suppress
from hmac import compare_digest

_GREETING_SECONDS = 12


def accept_bridge(listener: socket.socket, secret: str) -> socket.socket | None:
    """Any local program can connect, so only the one that knows the secret is kept."""
    greeting = f"{secret}\n".encode("ascii")
    with suppress(OSError), listener.accept()[0] as link:
        link.settimeout(_GREETING_SECONDS)
        if compare_digest(link.recv(len(greeting)), greeting):
            link.settimeout(None)
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            return socket.socket(fileno=link.detach())
    return None
