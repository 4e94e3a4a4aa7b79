"""HTTP with bounded retries. Every failure ends as one line that names the address."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from time import sleep
from typing import TypeVar
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from repae.config.sources import Access
from repae.errors import UserError
from repae.progress import Progress, duration, log

T = TypeVar("T")

_CHUNK = 1 << 16
_MEGABYTE, _MEGABYTES_A_LINE = 1e6, 100
_LONGEST_BACKOFF, _LONGEST_WAIT = 120, 900  # seconds
_STILL_WORKING_WAIT = 61  # InterPro answers 408 after a minute, and goes on with the query
_KEPT_HEADERS = ("ETag", "Last-Modified", "InterPro-Version", "X-UniProt-Release")


class Transient(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, problem: str, wait: float = 0, attempts: int | None = None) -> None:
        super().__init__(problem)
        self.wait, self.attempts = wait, attempts


class Garbled(Transient):
    """A reply that is not what was asked for. It may be large, so it gets fewer attempts."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem, attempts=2)


@contextmanager
def expecting(what: str) -> Iterator[None]:
    """Within this block, a reply of the wrong shape counts as garbled."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Garbled(f"the reply is not {what}") from error


class Client:
    def __init__(self, access: Access) -> None:
        self.access = access
        self.headers: dict[str, str] = {}  # what the server last said of its data's version
        self._session = requests.Session()
        self._session.headers["User-Agent"] = "repae"

    def retrying(self, url: str, attempt: Callable[[], T]) -> T:
        """The result of `attempt`, which fetches `url` and checks what came."""
        place = url.partition("?")[0]
        by_limit: Counter[int | None] = Counter()  # some failures allow fewer attempts
        for number in count(1):
            try:
                return attempt()
            except requests.RequestException as error:
                failure = Transient(_network_problem(error))
            except Transient as error:
                failure = error
            by_limit[failure.attempts] += 1
            wait = max(failure.wait, min(2**number, _LONGEST_BACKOFF))
            if wait > _LONGEST_WAIT:
                raise UserError(f"{place}: {failure}; it asks you to try again in {duration(wait)}")
            if number == self.access.attempts or by_limit[failure.attempts] == failure.attempts:
                break
            log.warning("%s: %s; trying again in %d s", place, failure, wait)
            sleep(wait)
        raise UserError(
            f"{place}: {failure} (attempts: {number}); run again later, or check the "
            "network, any proxy and `downloads: urls`"
        )

    def get(
        self, url: str, allowed: Collection[int] = (), headers: Mapping[str, str] | None = None
    ) -> requests.Response:
        """One request, with its body still unread. The status is 200 or one of `allowed`."""
        if not self.access.online:
            raise UserError(f"{url}: not fetched, as the config says `taxonomy: online: false`")
        reply = self._session.get(
            url, headers=headers, stream=True, timeout=self.access.timeout_seconds
        )
        status = reply.status_code
        if status == 200 or status in allowed:
            self.headers |= {
                key: reply.headers[key] for key in _KEPT_HEADERS if key in reply.headers
            }
            return reply
        reply.close()
        problem = f"the server answered {status} {reply.reason}"
        if status in (408, 429) or status >= 500:
            wait: float = _STILL_WORKING_WAIT if status == 408 else 0
            with suppress(KeyError, InvalidHeader):
                wait = Retry().parse_retry_after(reply.headers["Retry-After"])
            raise Transient(problem, wait)
        raise UserError(
            f"{url.partition('?')[0]}: {problem}; check any proxy and `downloads: urls`"
        )

    def pages(self, url: str, read: Callable[[requests.Response], list[T]]) -> list[T]:
        """What `read` finds on each page of a reply."""
        route, seen, found = url.partition("?")[0], set(), []

        def page() -> tuple[list[T], str]:
            reply = self.get(url)
            return read(reply), reply.links.get("next", {}).get("url", "")

        while url not in seen:
            seen.add(url)
            items, link = self.retrying(url, page)
            found += items
            if not link:
                return found
            # A mirror may pass on links to its origin, so only the link's query is followed.
            url = f"{route}?{urlsplit(link).query}"
        raise UserError(f"{route}: the reply's pages lead in a circle; run again later")

    def open(self, url: str, allowed: Collection[int] = ()) -> requests.Response:
        """Ask for a file as it is stored, so that a byte's place means the same on resuming."""
        return self.get(url, allowed, {"Accept-Encoding": "identity"})

    def chunks(self, reply: requests.Response, task: str) -> Iterator[bytes]:
        """An opened file's bytes. A broken transfer goes on where it stopped, if it can."""
        url, stated = reply.url, reply.headers
        as_stored = "Content-Encoding" not in stated
        size = stated.get("Content-Length", "")
        total = int(size) if as_stored and size.isdecimal() else 0
        version = stated.get("Last-Modified") or stated.get("ETag", "")
        resumable = as_stored and version and stated.get("Accept-Ranges") == "bytes"
        log.info("%s: downloading%s", task, f" {total / _MEGABYTE:,.1f} MB" if total else "")
        progress, done = Progress(task, total), 0
        while True:
            before = done
            try:
                with reply:
                    for chunk in reply.iter_content(_CHUNK):
                        done += len(chunk)
                        if total:
                            progress.advance(len(chunk))
                        elif done % (_MEGABYTE * _MEGABYTES_A_LINE) < len(chunk):
                            log.info("%s: %d MB", task, done / _MEGABYTE)
                        yield chunk
                return
            except requests.RequestException as error:
                if not resumable or done == before:
                    raise
                log.warning("%s: %s; resuming at byte %d", task, _network_problem(error), done)
            reply = self._rest(url, version, done)

    def save(self, reply: requests.Response, path: Path, task: str) -> str:
        """Write an opened file to `path`; gives its MD5."""
        digest = hashlib.md5(usedforsecurity=False)
        with path.open("wb") as file:
            for chunk in self.chunks(reply, task):
                digest.update(chunk)
                file.write(chunk)
        return digest.hexdigest()

    def _rest(self, url: str, version: str, start: int) -> requests.Response:
        wanted = {"Accept-Encoding": "identity", "Range": f"bytes={start}-", "If-Range": version}
        reply = self.retrying(url, lambda: self.get(url, [206, 416], wanted))
        if not reply.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
            reply.close()
            raise Transient("the transfer broke and could not be resumed")
        return reply


def check_md5(found: str, published: str) -> None:
    if found != published.lower():
        raise Garbled(f"its MD5 checksum is {found}, but the published one is {published}")


def _network_problem(error: requests.RequestException) -> str:
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection was cut"
    cause: BaseException = error
    while deeper := cause.__cause__ or cause.__context__:
        cause = deeper
    return "the server stalled" if isinstance(cause, TimeoutError) else f"no reply ({cause})"
