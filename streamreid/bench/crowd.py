"""Moved."""

from streamreid.synthetic.crowd import Crowd  # noqa: F401
