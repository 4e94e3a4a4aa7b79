"""NCBI's taxdump, the latest or one from its monthly archive."""

import re
import zipfile
import zlib
from functools import partial
from pathlib import Path

from repae.config.sources import Access
from repae.errors import UserError
from repae.sources.cache import Record, cached_file
from repae.sources.client import Client, Garbled, check_md5, expecting


def fetch_taxdump(url: str, access: Access, target: Path) -> Record:
    client, dated = Client(access), url.endswith(".zip")

    def fetch(path: Path) -> Record:
        source = client.retrying(url, partial(_dated if dated else _latest, client, url, path))
        return source | {"headers": client.headers}

    return cached_file(url, access, target, fetch, changes=not dated)


def _latest(client: Client, url: str, path: Path) -> Record:
    # Asked for in each attempt, since NCBI may replace the pair between two requests.
    text = client.get(f"{url}.md5").text
    with expecting("an MD5 checksum"):
        published = re.findall(r"\A\s*([0-9a-fA-F]{32})\b", text)[0]
    md5 = client.save(client.open(url), path, "NCBI taxonomy")
    check_md5(md5, published)
    return {"md5": md5, "md5_verified": True}


def _dated(client: Client, url: str, path: Path) -> Record:
    reply = client.open(url, [404])
    if reply.status_code == 404:
        raise UserError(
            f"{url}: NCBI has no taxdump of this date (404); it archives one a month, so set "
            "`taxonomy: taxdump` to the first of a month, such as 2019-07-01"
        )
    md5 = client.save(reply, path, "NCBI taxonomy")
    try:
        with zipfile.ZipFile(path) as archive:
            if damaged := archive.testzip():
                raise Garbled(f"{damaged} in the archive is damaged")
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise Garbled("the reply is not a whole zip archive") from error
    return {"md5": md5, "md5_verified": False}
