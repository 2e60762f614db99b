"""The `[alerts]` table."""

from typing import Annotated

from msgspec import Meta, Struct

_Seconds = Annotated[float, Meta(ge=1, le=1e7)]


class AlertSettings(Struct, frozen=True, forbid_unknown_fields=True):
    leave_after: Annotated[float, Meta(ge=1, le=3_600)] = 5.0
    """Seconds unseen after which someone has left. Raising it bridges longer gaps, and makes `left` later."""
    give_up_after: _Seconds = 600.0
    """Seconds for which an output goes on trying an alert. Raising it outlasts longer outages, with staler news."""
    stay_limits: dict[str, _Seconds] = {}
    """By `CAMERA` or `CAMERA/ZONE`, the seconds after which someone has stayed too long."""
