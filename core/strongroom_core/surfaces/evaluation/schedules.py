"""Compares a flow's schedule with the expected one by when each fires."""

from datetime import datetime
from itertools import islice

from cronsim import CronSim

from strongroom_core.work.flows.schedule import checked, is_timed

BY_HAND = "by hand"
# As the minute or the hour: any one will do, since "every Monday" names none.
ANY = "?"
# More than a year of a daily schedule, so that a month left out shows.
_DAYS_COMPARED = 400


def expected_schedule(written: str) -> str:
    """Returns it as `fires_as` takes it. Raises ValueError with what is wrong."""
    parts = written.split()
    if " ".join(parts).lower() == BY_HAND:
        return BY_HAND
    try:
        if ANY not in parts[:2]:
            return checked(written)
        checked(_at_a_time(parts))
    except ValueError as error:
        raise ValueError(f'schedule: {error}, or "{BY_HAND}"') from None
    return " ".join(parts)


def fires_as(schedule: str, expected: str) -> bool:
    expected = "" if expected == BY_HAND else expected
    if not (is_timed(schedule) and is_timed(expected)):
        return schedule == expected
    now, parts = datetime.now(), expected.split()
    given, wanted = CronSim(schedule, now), CronSim(_at_a_time(parts), now)
    clock = [(parts[0], given.minutes, wanted.minutes), (parts[1], given.hours, wanted.hours)]
    is_on_time = all(len(one) == 1 if part == ANY else one == other for part, one, other in clock)
    return is_on_time and _days(schedule, now) == _days(expected, now)


def _at_a_time(parts: list[str]) -> str:
    return " ".join([*("0" if part == ANY else part for part in parts[:2]), *parts[2:]])


def _days(schedule: str, start: datetime) -> list[datetime]:
    at_midnight = " ".join(["0", "0", *schedule.split()[2:]])
    return list(islice(CronSim(at_midnight, start), _DAYS_COMPARED))
