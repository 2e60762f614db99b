"""The `[visits]` table."""

from typing import Annotated

from msgspec import Meta, Struct

AWAY = 600.0
"""Seconds out of every camera's view after which someone who comes back is a returning visitor, unless stated."""


class VisitSettings(Struct, frozen=True, forbid_unknown_fields=True):
    log: bool = True
    keep_days: Annotated[float, Meta(gt=0, le=36_500)] = 30.0
