"""The name of every functional: a column of contours, maybe a kind of frame, and a statistic.

The papers give only counts; docs/features.md says how these were picked.
"""

from intone.contours.formants import FORMANTS
from intone.contours.spectrum import MFCCS


def _of(contours: str, statistics: str) -> tuple[str, ...]:
    return tuple(f"{a}_{b}" for a in contours.split() for b in statistics.split())


def _numbered(contour: str, count: int) -> str:
    return " ".join(f"{contour}{i + 1}" for i in range(count))


_SHAPE = "band250 band650 rolloff flux centroid"

# Shami and Kamel give only the counts: 6 of pitch, 3 of intensity, 2 spectral and 1 of duration.
SEGMENT_MEASURES = (
    *_of("pitch", "mean variance max range slope variation"),
    *_of("energy", "mean variance max"),
    *_of("mfcc_change", "mean variance"),
    "duration",
)

# Schuller, Reiter and Rigoll's table 1, which also gives only counts.
ACOUSTIC_GROUPS = {
    "elongation": ("elongation_mean", "zcr_mean", "zcr_std"),
    "intensity": _of(
        "energy", "mean max std range skewness kurtosis centroid turns d_std d_max dd_std"
    ),
    "intonation": (
        *_of("pitch", "mean min max"),
        *_of("semitone", "std range skewness kurtosis slope turns d_size d_std dd_size"),
    ),
    "duration": (*_of("voiced", "mean run rate"), *_of("pause", "mean run")),
    "formants": (
        *_of(_numbered("formant", FORMANTS), "mean std d_std d_size voiced_mean voiced_std"),
        *_of(_numbered("formant", FORMANTS), "unvoiced_mean d_voiced_std d_voiced_size"),
        *_of(_numbered("bandwidth", FORMANTS), "mean std d_std d_size voiced_mean voiced_std"),
    ),
    "mfcc": _of(
        _numbered("mfcc", MFCCS),
        "mean std voiced_mean voiced_std unvoiced_mean d_mean d_std dd_std",
    ),
    "hnr": _of("hnr", "mean std d_size"),
    "fft": (*_of(_SHAPE, "voiced_mean voiced_std unvoiced_mean"), *_of("flux centroid", "d_size")),
}
ACOUSTIC_FEATURES = tuple(name for names in ACOUSTIC_GROUPS.values() for name in names)

# In neither paper, but there for a model to choose.
_EXTRAS = (
    *_of(_SHAPE, "mean std voiced_slope d_voiced_size"),
    *_of("flatness", "std voiced_mean unvoiced_mean d_size"),
    *_of("loudness", "std range skewness voiced_std voiced_slope d_mean d_max d_min"),
    *_of("loudness", "d_voiced_std d_voiced_skewness dd_voiced_size"),
    *_of("mfcc_change", "voiced_mean d_voiced_size dd_voiced_size"),
    "hnr_dd_size",
    "energy_d_voiced_mean",
)

NAMES = tuple(dict.fromkeys((*ACOUSTIC_FEATURES, *SEGMENT_MEASURES, *_EXTRAS)))

LEVEL_DEPENDENT = frozenset({"elongation_mean", "energy_mean", "energy_max"})

# Sums over the span, which grow with its length.
LENGTH_DEPENDENT = tuple(name for name in NAMES if name.endswith(("duration", "_variation")))
