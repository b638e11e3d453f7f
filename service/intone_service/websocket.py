"""uvicorn's WebSocket protocol, changed where ASGI gives an app no say."""

from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.exceptions import PayloadTooBig
from websockets.protocol import State
from websockets.server import ServerProtocol

from intone_service.refusals import ServiceError, restarting
from intone_service.settings import MEGABYTE

_PARSE_BYTES = 16_384  # a turn of the loop; one read can hold tens of thousands of tiny messages
_MAX_UNREAD_BYTES = MEGABYTE
_LINGER_S = 30  # for a client to read its last messages before the connection is cut


class WebSocketProtocol(WebSocketsSansIOProtocol):
    """Where it must end a stream, it gives the app a message with a `refusal` in place of data."""

    _unparsed: bytearray | None = None  # not None while reading is paused
    _newest: Any = ()  # the last message put in the queue
    _discarding = False

    def data_received(self, data: bytes) -> None:
        """Pause only when the app is behind. uvicorn does at every message, at two system calls."""
        if self._unparsed is not None:
            self._unparsed += data
        elif len(data) <= _PARSE_BYTES and self.queue.empty():
            self._parse(data)
        else:
            self._unparsed = bytearray(data)
            self.transport.pause_reading()
            self._catch_up()

    def send_receive_event_to_app(self) -> None:
        data = b"".join(self.frames)
        self.frames = []
        if self.close_sent:
            return
        if self.curr_msg_data_type == "text":
            self._pass_on(text=data.decode(errors="replace"))
        elif not self.queue.empty() and "bytes" in self._newest:
            self._newest["bytes"] += data  # so the busier the worker, the less a packet costs
        else:
            self._pass_on(bytes=data)

    async def receive(self) -> Any:
        message = await self.queue.get()
        if self._unparsed is not None and self.queue.empty():
            self.loop.call_soon(self._catch_up)
        return message

    def handle_ping(self) -> None:
        if self.transport.get_write_buffer_size() > _MAX_UNREAD_BYTES:
            self.transport.abort()  # pongs for a client that never reads would pile up
        elif not self.transport.is_closing():
            super().handle_ping()

    def handle_parser_exception(self) -> None:
        """After a message that is too large, let the app finish and say why.

        The rest is read and dropped: closing on a client that is still sending would reset the
        connection, and the Error would be lost.
        """
        self._discarding = True
        if not isinstance(self.conn.parser_exc, PayloadTooBig):
            super().handle_parser_exception()
            self.disconnected = True
            return
        self.handle_events()
        self.conn = ServerProtocol(state=State.OPEN)  # the failed one would send nothing more
        message = f"a message is over the limit of {self.config.ws_max_size / MEGABYTE:g} MB"
        self._pass_on(refusal=ServiceError("too_large", message))

    def shutdown(self) -> None:
        """Let the app send its last results before it closes."""
        self._pass_on(refusal=restarting())

    async def run_asgi(self) -> None:
        await super().run_asgi()
        self._catch_up()  # to reach the client's answer to the close
        if self._discarding and not self.transport.is_closing():
            self.transport.write_eof()
        if self.transport.get_write_buffer_size():  # closing would wait for ever to send it
            self.loop.call_later(_LINGER_S, self.transport.abort)

    def _catch_up(self) -> None:
        if self._unparsed is None or self.transport.is_closing():
            return
        if not self._unparsed:
            self._unparsed = None
            self.transport.resume_reading()
        elif self.queue.empty() or self.close_sent:
            data = bytes(self._unparsed[:_PARSE_BYTES])
            del self._unparsed[:_PARSE_BYTES]
            self._parse(data)
            self.loop.call_soon(self._catch_up)

    def _parse(self, data: bytes) -> None:
        if not self._discarding:
            super().data_received(data)

    def _pass_on(self, **content: object) -> None:
        self._newest = {"type": "websocket.receive", **content}
        self.queue.put_nowait(self._newest)
