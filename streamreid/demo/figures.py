"""Moved."""

from streamreid.synthetic.figures import draw_person, person_picture  # noqa: F401
