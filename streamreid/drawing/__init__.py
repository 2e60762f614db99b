"""Draws identities on frames and on contact sheets."""
