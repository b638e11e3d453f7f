"""A recording as callers give it, a file or an array, as pieces of samples."""

import os
from collections.abc import Iterator
from typing import TypeAlias, cast

from numpy.typing import ArrayLike

from intone.audio.source import Source
from intone.errors import ParameterError

Recording: TypeAlias = Source | ArrayLike


def is_file(recording: object) -> bool:
    return isinstance(recording, str | os.PathLike | bytes | bytearray) or hasattr(
        recording, "read"
    )


def pieces(
    recording: Recording, sample_rate: int | None, max_duration_s: float | None
) -> Iterator[tuple[ArrayLike, int]]:
    """(samples, rate) pairs, all at one rate. Only a file's length is limited."""
    if not is_file(recording):
        if sample_rate is None:
            raise ParameterError("samples need their sample_rate")
        return iter([(cast(ArrayLike, recording), sample_rate)])
    if sample_rate is not None:
        raise ParameterError(
            "a file states its own rate, so leave sample_rate out; give raw samples as an array"
        )
    from intone.audio.decode import decode  # an embedded stream never needs PyAV

    return decode(cast(Source, recording), max_duration_s=max_duration_s)
