"""The explorer's addresses, and who may use them."""

import mimetypes
import socket
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from bnlang.base.errors import Error
from bnlang.views.diagram.draw import picture
from bnlang.views.explorer.beliefs import reply_to
from bnlang.views.explorer.definition import definition_of
from bnlang.views.explorer.engine import SEED, Assignments
from bnlang.views.explorer.reasons import reasons_for
from bnlang.views.explorer.watch import WatchedModel
from bnlang.views.summary import check

_MOST_REQUEST_BYTES = 10**7
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

Json = dict[str, Any]

# Windows may call it text/plain, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """The page asks after the file several times a second."""


def server_for(model: WatchedModel, listener: socket.socket) -> BaseWSGIServer:
    host, port = listener.getsockname()
    return make_server(host, port, app_for(model), threaded=True, request_handler=_QuietHandler, fd=listener.fileno())


def app_for(model: WatchedModel) -> Flask:
    app = Flask(__name__)
    # Any other Host is some site's own name, pointed at this machine.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=_MOST_REQUEST_BYTES)
    app.before_request(_refuse_other_origins)
    app.after_request(_with_headers)
    app.register_error_handler(Error, lambda error: ({"error": str(error)}, 422))

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/status")
    def status() -> Json:
        model.refresh()
        return {"revision": model.revision.id, "mistake": model.mistake}

    @app.get("/api/diagram")
    def diagram() -> Json:
        return model.revision.diagram

    @app.get("/api/definition")
    def definition() -> Json:
        return definition_of(model.revision.network, request.args["name"])

    @app.post("/api/answer")
    def answer() -> Json:
        return reply_to(model.revision, model.name, *_question())

    @app.post("/api/explanation")
    def explanation() -> Json:
        return reasons_for(model.revision.network, request.args["target"], request.args.get("state"), *_question())

    @app.post("/api/picture.<any(svg, png, pdf):kind>")
    def export(kind: str) -> Response:
        network, (given, do) = model.revision.network, _question()
        style = "plain" if check(network).unlearned else "bars"
        content = picture(network, kind, given=given, do=do, style=style, seed=SEED)
        return Response(content, mimetype=mimetypes.types_map[f".{kind}"])

    return app


def _refuse_other_origins() -> None:
    if request.origin not in (None, f"http://{request.host}"):
        abort(403, "The explorer answers only its own page.")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _question() -> tuple[Assignments, Assignments]:
    body = request.get_json()
    given, do = (body.get(key, {}) if isinstance(body, dict) else None for key in ("given", "do"))
    return _assignments(given), _assignments(do)


def _assignments(values: object) -> Assignments:
    if not isinstance(values, dict) or not all(isinstance(value, str) for value in values.values()):
        abort(400, "`given` and `do` each map names to text.")
    return values
