"""Several streams, one after another, on one clock."""

from intone.events import Event

_TIMES = ("start", "end", "time")


def shift(event: Event, offset_s: float) -> Event:
    """Move an event's times later, in place, and return it."""
    if offset_s:
        for name in _TIMES:
            if hasattr(event, name):
                setattr(event, name, round(getattr(event, name) + offset_s, 6))
    return event
