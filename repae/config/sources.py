"""Where downloads come from, and where they are kept."""

import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_cache_path
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt

from repae.config.base import Section, UserPath

LATEST, NONE = "latest", "none"
_DATE = re.compile(r"(\d{4})-(\d\d?)(?:-(\d\d?))?")


def _base_url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@?#]+[^\s?#]*", url) or "@" in url.split("/")[2]:
        raise ValueError("give an http:// or https:// address; a password belongs in ~/.netrc")
    return url.rstrip("/")


def _pfam_release(given: Any) -> str:
    text = str(given).strip().lower()
    if text in (LATEST, "current"):
        return LATEST
    if number := re.fullmatch(r"(?:pfam ?)?(\d{1,3})(\.\d)?", text):
        return number[1] + (number[2] or ".0")
    raise ValueError(f"{given!r} is not a Pfam release; give `latest` or a number such as 32.0")


def _word_or_path(given: Any) -> Any:
    if isinstance(given, str) and "://" in given:
        raise ValueError("give `latest` or a local file; a mirror goes under `downloads: urls`")
    return given.lower() if str(given).lower() in (LATEST, NONE) else given


def _word_date_or_path(given: Any) -> Any:
    if day := _DATE.fullmatch(str(given)):
        return date(*map(int, day.groups("1"))).isoformat()
    return _word_or_path(given)


Url = Annotated[str, AfterValidator(_base_url)]
PfamRelease = Annotated[str, BeforeValidator(_pfam_release)]


class Taxonomy(Section):
    taxdump: Annotated[str, BeforeValidator(_word_date_or_path)] = LATEST
    speclist: Annotated[str, BeforeValidator(_word_or_path)] = LATEST
    online: bool = True


class Urls(Section):
    interpro: Url = "https://www.ebi.ac.uk/interpro/api"
    pfam: Url = "https://ftp.ebi.ac.uk/pub/databases/Pfam/releases"
    ncbi: Url = "https://ftp.ncbi.nlm.nih.gov/pub/taxonomy"
    uniprot: Url = "https://rest.uniprot.org"
    speclist: Url = (
        "https://ftp.uniprot.org/pub/databases/uniprot/current_release/knowledgebase/complete"
        "/docs/speclist.txt"
    )

    def taxonomy_file(self, key: str, setting: str) -> str | None:
        """Where the `taxdump` or `speclist` of this setting is served; None if it is not."""
        if setting == LATEST:
            return self.speclist if key == "speclist" else f"{self.ncbi}/taxdump.tar.gz"
        if key == "taxdump" and _DATE.fullmatch(setting):
            return f"{self.ncbi}/taxdump_archive/taxdmp_{setting}.zip"
        return None


class _Fetching(Section):
    cache: UserPath = Field(default_factory=lambda: user_cache_path("repae"))
    max_age_days: float = Field(30, ge=0)
    attempts: PositiveInt = 6
    timeout_seconds: PositiveFloat = 120  # InterPro works for up to a minute before it answers

    def cached(self, url: str) -> Path:
        """The place in the cache of what this address serves. Mirrors are kept apart."""
        return self.cache / re.sub(r"[^\w.-]+", "_", url.partition("://")[2])


class Access(_Fetching):
    """What a download step is told. It holds no address, so a step has none to fall back on."""

    online: bool


class Downloads(_Fetching):
    urls: Urls = Urls()

    def access_json(self, online: bool) -> str:
        return Access(online=online, **self.model_dump(exclude={"urls"})).model_dump_json()
