"""Intone and its peer behind the same two calls, for the accuracy benchmark."""

import functools
import tempfile
from pathlib import Path

import joblib
import numpy as np
import opensmile
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import intone
from intone.audio.decode import load
from intone.frames import SAMPLE_RATE
from intone.storage import load_model
from tests.support import manifest

TRAIN_CORPORA = ["crema-d", "emodb", "banglaser", "librispeech"]
LABELS = ["anger", "disgust", "fear", "happiness", "neutral", "sadness"]
_cache = joblib.Memory(Path(tempfile.gettempdir()) / "intone-benchmarks", verbose=0)


def contestant(name):
    return Peer() if name == "opensmile" else Intone(name)


class Intone:
    def __init__(self, model):
        self._recognizer = intone.Recognizer(model)
        self.certain_from = load_model(model).certain_from

    def enroll(self, clips):
        return self._recognizer.enroll(clips, SAMPLE_RATE)

    def scores(self, audio, profile=None):
        return self._recognizer.analyze(audio, SAMPLE_RATE, profile=profile).scores


class Peer:
    """ComParE_2016 with logistic regression, fitted on the same train rows as Intone's models.

    A profile is the mean of a speaker's neutral features, for a classifier fitted that way.
    """

    certain_from = 0.5

    def __init__(self):
        rows = [
            row
            for corpus in TRAIN_CORPORA
            for row in manifest(corpus)
            if row.get("split", "train") == "train" and row["label"] in LABELS
        ]
        features = np.array([compare(load(row["path"])) for row in rows])
        labels, speakers = (np.array([row[key] for row in rows]) for key in ("label", "speaker"))
        self._scaler = StandardScaler().fit(features)
        features = self._standardise(features)
        self._plain = linear().fit(features, labels)
        enrolled = np.zeros(len(rows), bool)
        for speaker in set(speakers):
            calm = features[(speakers == speaker) & (labels == "neutral")]
            if len(calm) > 3:
                features[speakers == speaker] -= calm[:3].mean(axis=0)
                enrolled |= speakers == speaker
        self._enrolled = linear().fit(features[enrolled], labels[enrolled])

    def enroll(self, clips):
        return self._standardise([compare(clip) for clip in clips]).mean(axis=0)

    def scores(self, audio, profile=None):
        features = self._standardise([compare(audio)])
        classifier = self._plain if profile is None else self._enrolled
        posteriors = classifier.predict_proba(features if profile is None else features - profile)
        return dict(zip(classifier.classes_, posteriors[0], strict=True))

    def _standardise(self, features):
        return self._scaler.transform(np.asarray(features)).clip(-6, 6)


def linear():
    return LogisticRegression(C=0.002, class_weight="balanced", max_iter=300)


@functools.cache
def smile():
    return opensmile.Smile(opensmile.FeatureSet.ComParE_2016)


@_cache.cache
def compare(audio):
    return np.nan_to_num(smile().process_signal(audio, SAMPLE_RATE).to_numpy()[0])
