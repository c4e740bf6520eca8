"""Panel's password login, with the password in the link. Each browser that enters is one student."""

import secrets
from typing import Any

from bokeh.server.views.auth_request_handler import AuthRequestHandler
from panel.auth import BasicAuthProvider, BasicLoginHandler
from tornado import web

from explorer.state.downloads import DOWNLOAD, downloads_of
from explorer.state.room import JOIN, Room

_KNOCK = "This is a workshop of Cluster Microscope. To get in, open the whole link that your teacher gave you."


def door(room: Room) -> dict[str, Any]:
    """The server's options that keep out everyone without the secret."""

    class Join(AuthRequestHandler, BasicLoginHandler):
        def get(self, secret: str = "") -> None:
            if not room.admits(secret):
                self.set_status(403)
                self.write(_KNOCK)
                return
            if not self.get_signed_cookie("user"):
                self.set_current_user(secrets.token_hex(16))
            self.redirect("/" + f"?{self.request.query}" * bool(self.request.query))

        def post(self, secret: str = "") -> None:  # Panel's form would let a visitor choose who to be
            raise web.HTTPError(405)

    class Provider(BasicAuthProvider):
        login_handler = Join
        logout_handler = logout_url = None  # a student who logged out would lose the way to their work

    class Download(AuthRequestHandler, web.StaticFileHandler):
        async def prepare(self) -> None:
            await AuthRequestHandler.prepare(self)
            if not self.current_user:
                raise web.HTTPError(403)
            self.root = str(downloads_of(room.seat(self.current_user)))
            self.set_header("Content-Disposition", "attachment")
            self.set_header("Cache-Control", "no-store")

        def compute_etag(self) -> None:  # Tornado would remember that of the last file of this name
            return None

    return {
        "auth_provider": Provider(),
        "cookie_secret": room.signing_key,
        "secret_key": room.signing_key.encode(),
        "sign_sessions": True,
        "extra_patterns": [(f"{JOIN}([^/]*)/?", Join), (f"{DOWNLOAD}([^/]+)", Download, {"path": ""})],
    }
