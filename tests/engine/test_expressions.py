import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from intone import ModelError
from intone.features.expressions import Program, variables_of

VARIABLES = ["segment.a", "utterance.b"]
expressions = st.recursive(
    st.sampled_from(VARIABLES),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner)
        | st.builds("(1 / {})".format, inner)
    ),
)
values = st.floats(width=32, allow_nan=False, allow_infinity=False) | st.just(0.0)


def test_arithmetic_and_division_by_zero():
    texts = ["segment.a", "1 / utterance.b", "(segment.a - utterance.b) * segment.a / utterance.b"]
    features = Program(texts, VARIABLES).evaluate(np.array([[6, 2], [3, 0]], np.float32))
    assert features.tolist() == [[6, 0.5, 12], [3, 0, 0]]
    assert sorted(variables_of(texts)) == VARIABLES


@given(expressions, values, values)
def test_every_feature_is_finite(text, a, b):
    assert np.isfinite(Program([text], VARIABLES).evaluate(np.array([[a, b]], np.float32))).all()


@pytest.mark.parametrize(
    "text", ["print(1)", "segment.a ** 2", "segment.c", "segment.a.b", "", "(" * 500, "2 / 3"]
)
def test_anything_else_is_refused(text):
    with pytest.raises(ModelError):
        Program([text], VARIABLES)
