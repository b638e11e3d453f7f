"""Builds the encoder of the learned contours. Needs the `encoder` extra (torch)."""
