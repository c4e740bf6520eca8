"""A place to drop files and folders. Panel's own would hold them whole in memory."""

import base64
from collections.abc import Callable
from typing import Any

import param

from explorer.core.errors import Refusal
from explorer.state.opening import Upload
from explorer.state.session import Session
from explorer.ui.dispatch import soon
from explorer.ui.parts import Part, asset


class DropZone(Part):
    label = param.String()

    _esm = asset("drop.js")

    def __init__(self, session: Session, label: str, on_upload: Callable[[Upload], None]) -> None:
        super().__init__(label=label, sizing_mode="stretch_width", margin=(6, 0, 2, 0))
        self._session, self._on_upload = session, on_upload
        self._upload: Upload | None = None

    def _handle_msg(self, message: dict[str, Any]) -> None:
        soon(lambda: self._send_msg(self._accept(message)))

    def _accept(self, message: dict[str, Any]) -> bool:
        try:
            if "sizes" in message:
                self._upload = Upload(dict(message["sizes"]), self._session.seat.allowance)
            elif "failed" in message or self._upload is None:
                raise Refusal(f"The browser could not send the files. {message.get('failed', '')}")
            elif "piece" in message:
                self._upload.write(message["name"], base64.b64decode(message["piece"]))
            else:
                upload, self._upload = self._upload, None
                self._on_upload(upload)
        except (Refusal, OSError) as error:
            self._upload = None
            self._session.complain(str(error))
            return False
        return True
