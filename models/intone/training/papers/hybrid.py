"""The dynamic baseline of Schuller's table 2: an HMM a label, whose states an MLP tells apart.

Each HMM runs left to right. Training starts from an even split of each clip over its label's
states, and aligns once more by Viterbi. Recognition never uses it.
"""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from intone.frames import Doubles, Floats, Ints
from intone.kernels import kernel

_STATES = 3
_HIDDEN_UNITS = 64
_EPOCHS = 8  # for each alignment
_ALIGNMENTS = 2


class Hybrid:
    """Fitted to clips of shape (frames, contours). The targets count from 0, and all occur."""

    def __init__(self, clips: Sequence[Floats], targets: Ints, seed: int = 0) -> None:
        self._scaler = StandardScaler()
        self._network = MLPClassifier(
            (_HIDDEN_UNITS,),
            learning_rate_init=0.003,
            max_iter=_EPOCHS,
            warm_start=True,
            random_state=seed,
        )
        frames = self._scaler.fit_transform(np.concatenate(clips))
        paths = [np.arange(len(clip)) * _STATES // len(clip) for clip in clips]
        for _ in range(_ALIGNMENTS):
            states = np.concatenate([t * _STATES + p for t, p in zip(targets, paths, strict=True)])
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                self._network.fit(frames, states)
            self._log_priors = np.log(np.bincount(states) / len(states))
            paths = [
                viterbi(self._log_likelihoods(clip)[target])[1]
                for clip, target in zip(clips, targets, strict=True)
            ]

    def decide(self, clip: Floats) -> int:
        return int(np.argmax([viterbi(chain)[0] for chain in self._log_likelihoods(clip)]))

    def _log_likelihoods(self, clip: Floats) -> Doubles:
        """(labels, frames, states): posteriors divided by priors."""
        posteriors = self._network.predict_proba(self._scaler.transform(clip)).clip(min=1e-30)
        scaled = np.log(posteriors) - self._log_priors
        return np.ascontiguousarray(scaled.reshape(len(clip), -1, _STATES).swapaxes(0, 1))


@kernel
def viterbi(log_likelihoods: Doubles) -> tuple[float, Ints]:
    """The best path from the first state to the last, and its score. No step costs anything."""
    frames, states = log_likelihoods.shape
    best = np.full(states, -np.inf)
    best[0] = log_likelihoods[0, 0]
    moved = np.zeros((frames, states), np.bool_)
    for frame in range(1, frames):
        for state in range(states - 1, -1, -1):
            moved[frame, state] = state > 0 and best[state - 1] > best[state]
            best[state] = best[state - moved[frame, state]] + log_likelihoods[frame, state]
    path = np.full(frames, states - 1)
    for frame in range(frames - 1, 0, -1):
        path[frame - 1] = path[frame] - moved[frame, path[frame]]
    return best[-1], path
