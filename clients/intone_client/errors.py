"""What the clients raise, beside the library's own errors."""

from intone import errors
from intone.errors import IntoneError


class ServiceError(IntoneError):
    """The service cannot be reached, or refused for a reason of its own, which `code` names."""

    def __init__(self, message: str, code: str = "unreachable") -> None:
        super().__init__(message)
        self.code = code


class MicrophoneError(IntoneError):
    """There is no usable microphone, or it has gone."""

    code = "no_microphone"


class BrokerError(IntoneError):
    """The MQTT broker cannot be reached, or refuses the connection."""

    code = "no_broker"


_LIBRARY_ERRORS = {
    kind.code: kind for kind in IntoneError.__subclasses__() if kind.__module__ == errors.__name__
}


def refusal(code: str, message: str) -> IntoneError:
    """The service's error, as the exception that the library raises for the same cause."""
    return (
        _LIBRARY_ERRORS[code](message) if code in _LIBRARY_ERRORS else ServiceError(message, code)
    )
