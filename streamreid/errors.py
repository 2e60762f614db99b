"""Errors whose message is meant for the user. The command line prints them without a traceback."""


class StreamReidError(Exception):
    """Something the user can put right; the message names the cause."""


class InputError(StreamReidError, ValueError):
    """The caller's input was refused, and nothing was changed."""
