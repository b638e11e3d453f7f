"""uvicorn's WebSocket protocol, changed where ASGI gives an app no say."""

from typing import Any, cast

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.exceptions import PayloadTooBig
from websockets.protocol import State
from websockets.server import ServerProtocol

from intone_service.refusals import ServiceError, restarting
from intone_service.settings import MEGABYTE

_LINGER_S = 30  # for a client to read its last messages before the connection is cut
_MAX_UNREAD_BYTES = MEGABYTE


class WebSocketProtocol(WebSocketsSansIOProtocol):
    _discarding = False

    def shutdown(self) -> None:
        """Let the app send its last results and close, after the audio already received."""
        if not self.close_sent:
            self._pass_refusal(restarting())

    def send_receive_event_to_app(self) -> None:
        """As uvicorn's, except that reading pauses only when the app is behind.

        Pausing and resuming around every message would cost two system calls a packet.
        """
        data = b"".join(self.frames)
        self.frames = []
        if self.close_sent:
            return
        behind = not self.queue.empty()
        if self.curr_msg_data_type == "bytes":
            self.queue.put_nowait({"type": "websocket.receive", "bytes": data})
        else:
            text = data.decode(errors="replace")
            self.queue.put_nowait({"type": "websocket.receive", "text": text})
        if behind and not self.read_paused:
            self.read_paused = True
            self.transport.pause_reading()

    def handle_ping(self) -> None:
        if self.transport.get_write_buffer_size() > _MAX_UNREAD_BYTES:
            self.transport.abort()  # pongs for a client that never reads would pile up
        elif not self.transport.is_closing():
            super().handle_ping()

    def data_received(self, data: bytes) -> None:
        if not self._discarding:
            super().data_received(data)

    def handle_parser_exception(self) -> None:
        """After a message that is too large, let the app finish and say why.

        The rest is read and dropped: closing on a client that is still sending would reset the
        connection, and the Error would be lost.
        """
        if not isinstance(self.conn.parser_exc, PayloadTooBig):
            super().handle_parser_exception()
            self.disconnected = True
            return
        self._discarding = True
        self.handle_events()
        self.conn = ServerProtocol(state=State.OPEN)  # the failed one would send nothing more
        message = f"a message is over the limit of {self.config.ws_max_size / MEGABYTE:g} MB"
        self._pass_refusal(ServiceError("too_large", message))

    async def run_asgi(self) -> None:
        await super().run_asgi()
        if self._discarding and not self.transport.is_closing():
            self.transport.write_eof()
        if self.transport.get_write_buffer_size():  # closing would wait for ever to send it
            self.loop.call_later(_LINGER_S, self.transport.abort)

    def _pass_refusal(self, refusal: ServiceError) -> None:
        self.queue.put_nowait(cast(Any, {"type": "websocket.receive", "refusal": refusal}))
