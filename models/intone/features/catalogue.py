"""The name of every functional: a column of contours, an underscore, and a statistic."""

from intone.contours.formants import FORMANTS
from intone.contours.spectrum import MFCCS


def _of(contour: str, statistics: str) -> tuple[str, ...]:
    return tuple(f"{contour}_{statistic}" for statistic in statistics.split())


def _of_each(kind: str, count: int, statistics: str) -> tuple[str, ...]:
    return tuple(name for i in range(count) for name in _of(f"{kind}{i + 1}", statistics))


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
        *_of("semitone", "std range skewness kurtosis slope turns d_mean d_std dd_std"),
    ),
    "duration": (*_of("voiced", "mean run rate"), *_of("pause", "mean run")),
    "formants": (
        *_of_each("formant", FORMANTS, "mean std min max range skewness d_mean d_std d_max"),
        *_of_each("bandwidth", FORMANTS, "mean std min max skewness d_std"),
    ),
    "mfcc": _of_each("mfcc", MFCCS, "mean std min max skewness d_std d_max dd_std"),
    "hnr": _of("hnr", "mean std max"),
    "fft": (
        *_of("band250", "mean std max"),
        *_of("band650", "mean std min"),
        *_of("rolloff", "mean std max d_std"),
        *_of("flux", "mean std max"),
        *_of("centroid", "mean std max d_std"),
    ),
}
ACOUSTIC_FEATURES = tuple(name for names in ACOUSTIC_GROUPS.values() for name in names)

# In neither paper. Unlike energy, the A-weighted level hardly hears a car's rumble.
_LOUDNESS = _of("loudness", "std range skewness slope d_std d_max d_min dd_std")

NAMES = tuple(dict.fromkeys((*ACOUSTIC_FEATURES, *SEGMENT_MEASURES, *_LOUDNESS)))

LEVEL_DEPENDENT = frozenset({"elongation_mean", "energy_mean", "energy_max"})
