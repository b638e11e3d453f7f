"""Upload a recording to the service, and print its utterances.

python examples/upload.py call.m4a [URL]
"""

import sys

from intone_client import Client

recording, *url = sys.argv[1:]

with Client(*url) as client:
    result = client.analyze(recording)

for utterance in result.utterances:
    print(f"{utterance.start:5.1f} s  {utterance.label} ({utterance.confidence:.0%})")
print("overall:", result.label or "no speech")
