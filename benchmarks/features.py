"""The 276 features' speed beside openSMILE's eGeMAPSv02: `python -m benchmarks.features`."""

import opensmile

import intone
from benchmarks.common import cpu_times, on_each, talk
from intone.frames import SAMPLE_RATE

SECONDS = 60
CLIP_SECONDS = (3, 60)


def main():
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    speech = talk(SECONDS)
    print(f"Times real time on {SECONDS} s of speech")
    print(f"{'clips of':<10}{'Intone, 276':>13}{'eGeMAPSv02, 88':>16}{'ratio':>8}{'target':>8}")
    for seconds in CLIP_SECONDS:
        clips = speech.reshape(-1, seconds * SAMPLE_RATE)
        own, peer = SECONDS / cpu_times(
            on_each(intone.extract_features, clips),
            on_each(smile.process_signal, clips),
        )
        print(f"{f'{seconds} s':<10}{own:>13,.0f}{peer:>16,.0f}{own / peer:>8.1f}{12:>8}")


if __name__ == "__main__":
    main()
