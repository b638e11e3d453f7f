"""Stream a 16-bit WAV file to the service in 20 ms packets, as a telephone gateway would.

python examples/stream.py call.wav [URL]
"""

import asyncio
import sys
import wave

from intone import Summary, Utterance
from intone_client import AsyncClient


async def main(recording, *url):
    with wave.open(recording) as call:
        rate, channels = call.getframerate(), call.getnchannels()
        packets = iter(lambda: call.readframes(rate // 50), b"")
        async with (
            AsyncClient(*url) as client,
            client.stream(rate, encoding="linear16", channels=channels) as stream,
        ):
            async for event in stream.events(packets):
                if isinstance(event, Utterance):
                    print(f"{event.start:5.1f} s  {event.label} ({event.confidence:.0%})")
                elif isinstance(event, Summary):
                    print("overall:", event.label or "no speech")


asyncio.run(main(*sys.argv[1:]))
