from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from intone.events import Event, parse_event, to_json

st.register_type_strategy(float, st.floats(allow_nan=False, allow_infinity=False))


@pytest.mark.parametrize("kind", get_args(Event))
@given(data=st.data())
def test_every_event_survives_the_wire(kind, data):
    event = data.draw(st.builds(kind))
    assert event.type == kind.__name__
    assert parse_event(to_json(event)) == event
