"""`serve`: the explorer's socket, and the loop that answers it."""

import errno
import socket
import threading
import webbrowser
from contextlib import suppress

from bnlang.base.errors import fault
from bnlang.base.extras import require_extra
from bnlang.base.files import PathLike
from bnlang.views.explorer.watch import WatchedModel

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8763


def serve(model: PathLike, port: int | None = None, browser: bool = True) -> None:
    """Explore a model file, or a bundled model, in a browser until Ctrl-C. Prints the page's address.

    Without a `port` it takes the usual one, so that bookmarks last, or else any that is free.
    """
    require_extra("serve", "flask", "the explorer")
    from bnlang.views.explorer.app import server_for

    with _listening(port) as listener, server_for(WatchedModel(model), listener) as server:
        address = "http://{}:{}/".format(*listener.getsockname())
        print(f"Exploring at {address} (Ctrl-C stops)", flush=True)
        if browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.serve_forever()


def _listening(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, USUAL_PORT))
        port = 0
    if not isinstance(port, int) or not 0 <= port <= 65535:
        raise fault(f"there is no port {port!r}", hint="ports are whole numbers from 0 to 65535")
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = {errno.EADDRINUSE: "it is in use", errno.EACCES: "permission is denied"}.get(error.errno or 0, error)
        raise fault(f"cannot listen on port {port}: {cause}", hint="name another, or leave the port out") from None
