"""Days that a recurring schedule leaves out."""

from collections.abc import Container
from datetime import date
from functools import lru_cache

from pydantic import BaseModel, ConfigDict, Field

from gateway.domain.errors import Refused, listed, quoted, suggestion


class PublicHolidays(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    country: str | None = Field(
        None, max_length=60, description="An ISO code such as DE; by default the configured one."
    )
    region: str | None = Field(None, max_length=60, description="A subdivision such as BY.")

    def days(self) -> Container[date]:
        if self.country is None:
            raise Refused("Whose public holidays? Name a country, such as DE, or set `country` in the configuration.")
        return _calendar(self.country, self.region)


@lru_cache(maxsize=64)
def _calendar(country: str, region: str | None) -> Container[date]:
    import holidays  # slow to import, and few schedules need it

    names = {code: name for name, code, *_ in holidays.registry.COUNTRIES.values()}
    spellings = {text.casefold(): code for code, name in names.items() for text in (code, name)} | {
        "uk": "GB",
        "usa": "US",
    }
    if (code := spellings.get(country.replace(" ", "").casefold())) is None:
        hint = suggestion(country, names.values())
        raise Refused(f"No public holidays are known for {quoted(country)}; use an ISO country code such as DE.{hint}")
    national = holidays.country_holidays(code)
    if region is None:
        return national
    regions = {name.casefold(): name for name in (*national.subdivisions, *national.subdivisions_aliases)}
    if region.casefold() not in regions:
        choices = f"choose from {listed(national.subdivisions, 60)}" if regions else "leave the region out"
        raise Refused(f"{code} has no region {quoted(region)}; {choices}.{suggestion(region, regions.values())}")
    return holidays.country_holidays(code, subdiv=regions[region.casefold()])
