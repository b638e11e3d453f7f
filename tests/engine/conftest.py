import numpy as np
import pytest

import intone
from intone.audio.decode import load
from tests.support import clips


@pytest.fixture(scope="session", params=["default", "classic"])
def recognizer(request):
    return intone.Recognizer(request.param)


@pytest.fixture(scope="session")
def two_sentences():
    """An angry sentence, a second of silence, and a calm one."""
    angry, calm = (
        load(clips("emodb", speaker="emodb-03", label=label)[0]) for label in ("anger", "neutral")
    )
    return np.concatenate([angry, np.zeros(16_000, np.float32), calm])
