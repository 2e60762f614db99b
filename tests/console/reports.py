"""Reports with made-up figures."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from streamreid.visits.answers import Flow, Line, Period, Place, Report

MIDNIGHT = datetime(2027, 3, 8, tzinfo=ZoneInfo("Europe/Paris"))
EMPTY = Report(
    MIDNIGHT.isoformat(), (MIDNIGHT + timedelta(1)).isoformat(), "Europe/Paris", 0, 0, 0, 0, 0.0, 0,
    [], [], [], [], [], ["Someone who returns after 1 hour counts again."],
)  # fmt: skip


def busy(days, name="door"):
    """Each hour of opening has ten times its number in visitors, of whom a fifth return."""

    def period(start, visitors):
        return Period(start.isoformat(), visitors, visitors // 5, 2 * visitors, 75.0 * visitors, visitors // 10)

    hours = [MIDNIGHT + timedelta(hours=hour) for hour in range(9, 24 * days - 5)]
    return replace(
        EMPTY,
        end=(MIDNIGHT + timedelta(days)).isoformat(),
        visitors=1200 * days, returning=300 * days, visits=2700 * days, doubtful=41, dwell=101_250.0 * days, peak=18,
        days=[period(MIDNIGHT + timedelta(day), 1200 + 90 * (day % 7)) for day in range(days)],
        hours=[period(hour, 10 * hour.hour * (9 <= hour.hour <= 18)) for hour in hours],
        places=[Place(name, None, 1000, 1900, 7000.0, 4.2, 9, 0.19), Place("floor", name, 250, 300, 9e4, 95.0, 4, 2.5)],
        flows=[Flow(name, f"aisle {number}", 900 // number) for number in range(1, 16)],
        lines=[Line("floor", name, 980, 970, 955, 1104, 1090)],
        notes=[*EMPTY.notes, f"{name} is left out."],
    )  # fmt: skip
