"""Sunrise and sunset."""

from datetime import date, timedelta, timezone
from functools import lru_cache

from gateway.domain.time import Instant, to_instant


@lru_cache(maxsize=4096)
def sun_event(event: str, latitude: float, longitude: float, day: date) -> Instant | None:
    """To the second, or None on a day when the sun does not rise or set. `day` is the place's own solar day."""
    from astral import Observer, sun

    solar_time = timezone(timedelta(minutes=round(longitude * 4)))
    try:
        moment = (sun.sunrise if event == "sunrise" else sun.sunset)(Observer(latitude, longitude), day, solar_time)
    except ValueError:
        return None
    return to_instant(moment.replace(microsecond=0))
