from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from intone import Recognizer
from intone.classifiers.linear import Linear
from intone.model import Head, Model
from intone.storage import save_model
from tests.servers import running
from tests.support import clips
from tests.web.browser import INSECURE_HOST, chromium

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def angry():
    """Short angry sentences, first those that the default model is surest of."""
    recognizer = Recognizer()
    paths = clips("emodb", label="anger", recognised_pct="100.0")[::3]
    results = {path: recognizer.analyze(path) for path in paths}
    short = [path for path in paths if results[path].duration < 2.6]
    return sorted(short, key=lambda path: -results[path].scores["anger"])


@pytest.fixture(scope="package")
def odd_models(tmp_path_factory):
    """Two models with markup for labels, no arousal or valence, and one fixed answer.

    Both are uncertain of a stranger. "odd" takes profiles, and is then sure of `__proto__`.
    """

    def head(scores):
        classifier = Linear(np.zeros((1, 3), np.float32), np.log(scores, dtype=np.float32))
        zero, one = np.zeros(1, np.float32), np.ones(1, np.float32)
        return Head(features=["segment.pitch_mean"], centre=zero, scale=one, classifier=classifier)

    labels = ["<img src=x>", "__proto__", "confusion"]
    bare = Model(name="bare", labels=labels, emotion=head([0.4, 0.3, 0.3]))
    odd = replace(bare, name="<b>odd & co", enrolled=head([0.05, 0.9, 0.05]))
    folder = tmp_path_factory.mktemp("models")
    save_model(odd, folder / "odd")
    save_model(bare, folder / "bare")
    return [folder / "odd", folder / "bare"]


@pytest.fixture(scope="package")
def server(odd_models):
    models = ",".join(map(str, ["default", *odd_models]))
    with running(model=models, allowed_hosts=INSECURE_HOST) as server:
        yield server


# Not for the session: Playwright runs an event loop, which would break tests that start one.
@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.tab() as page:
        yield page
