"""The network with the heads that train it. Only the network ships."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from intone.contours.blocks import CONTEXT_TOKENS
from intone.training.encoder.batches import Batch
from intone.training.encoder.network import Network
from intone.training.encoder.settings import Settings

_TEACHER_WEIGHT = 4.0
_LOGIT_WEIGHT = 1.0  # of the teacher's logits together, against its components together
_GATE_WEIGHT = 0.3
_LABEL_SMOOTHING = 0.1


class Student(nn.Module):
    def __init__(self, settings: Settings, labels: int, columns: int, spread: float) -> None:
        """The targets have `columns` columns, and deviate by `spread` from token to token."""
        super().__init__()
        self.network = Network(settings.student, settings.student_layers)
        width, logits = self.network.width, columns - settings.components
        self.pooled_norm = nn.BatchNorm1d(2 * width, affine=False, momentum=0.02)
        self.verdict = nn.Linear(2 * width, 1 + labels)  # speech, then each label
        self.imitation = nn.Linear(width, columns)
        nn.init.zeros_(self.verdict.weight)
        nn.init.zeros_(self.imitation.weight)
        self._spread = spread
        self._column_weights = torch.tensor(
            [1 / settings.components] * settings.components + [_LOGIT_WEIGHT / logits] * logits
        )

    def forward(self, batch: Batch) -> Tensor:
        """The loss."""
        with torch.autocast("cpu", torch.bfloat16):
            contours = self.network(batch.tokens)
            imitated = self.imitation(contours)
        clip_of = batch.tokens.slots // CONTEXT_TOKENS
        means = _clip_means(contours, clip_of)
        deviations = (_clip_means((contours - means[clip_of]) ** 2, clip_of) + 1e-4).sqrt()
        pooled = self.pooled_norm(torch.cat([means, deviations], dim=1)) / 2
        verdicts = self.verdict(functional.dropout(pooled, 0.1, self.training))
        gate = functional.binary_cross_entropy_with_logits(verdicts[:, 0], batch.is_speech.float())

        # Errors that cancel over a clip do little harm, so its mean error counts a second time.
        errors = (imitated.float() * self._spread - batch.targets) * batch.is_speech[clip_of, None]
        squares = (errors / self._spread) ** 2 + _clip_means(errors, clip_of)[clip_of] ** 2
        imitation: Tensor = (squares @ self._column_weights).mean()
        return (
            _emotion_loss(verdicts[:, 1:], batch)
            + _GATE_WEIGHT * gate
            + _TEACHER_WEIGHT * imitation
        )


def _emotion_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Within each corpus's own labels, so that knowing the corpus does not help."""
    evenly = batch.possible / batch.possible.sum(1, keepdim=True)
    wanted = batch.truth.float().lerp(evenly, _LABEL_SMOOTHING) * batch.truth.any(1, keepdim=True)
    return functional.cross_entropy(logits.masked_fill(~batch.possible, -1e4), wanted)


def _clip_means(values: Tensor, clip_of: Tensor) -> Tensor:
    counts = torch.bincount(clip_of)
    return (
        values.new_zeros(len(counts), values.shape[1]).index_add(0, clip_of, values)
        / counts[:, None]
    )
