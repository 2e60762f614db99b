"""Reads video and tracks, and joins them: what `feed`, `replay` and `run` share."""
