"""From files, bytes and arrays to 16 kHz mono, and from there to voice activity."""
