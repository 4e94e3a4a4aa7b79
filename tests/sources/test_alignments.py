"""Alignments from InterPro and from a pinned release."""

import gzip
import hashlib
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from repae.config.sources import Access
from repae.files import read_json
from repae.sources.pfam_release import Release, extract
from tests.services import Reply, body, cut, html, shortened, stall, status, stockholm


def record(accession, rows=3):
    rng = random.Random(accession)
    texts = ["".join(rng.choices("ACDEFGHIKLMNPQRSTVWY", k=100)) for _ in range(rows)]
    return stockholm(accession, [(f"N{i}_ECOLI", f"P{i:05}", t) for i, t in enumerate(texts)])


GERE, LARGE = record("PF00196.19"), record("PF00001.2", rows=5000)
RECORDS = [LARGE, GERE, record("PF00072.24")]
BODY, STREAM = "annotation=", "Pfam-A"


def got(encoding="utf-8"):
    return gzip.decompress(Path("got").read_bytes()).decode(encoding)


@pytest.fixture
def current(step, services):
    services.alignments = {("PF00196", "full"): GERE, ("PF00002", "full"): record("PF00002.1", 0)}
    services.retired = {"PF00003"}

    def run(accession="PF00196", **options):
        return step("download_alignment", services.urls["interpro"], accession=accession, **options)

    return run


@pytest.fixture
def pinned(step, services):
    services.add_release("32.0", RECORDS)

    def run(accession="PF00196", **options):
        options = {"release": "32.0", "together": "PF00196.19,PF00001,PF09999"} | options
        return step("download_alignment", services.urls["pfam"], accession=accession, **options)

    return run


def test_an_alignment_comes_with_its_source(current, services):
    assert not current("PF00196.19") and got() == GERE
    source = read_json(Path("record"))
    assert source["url"].endswith("/entry/pfam/PF00196/?annotation=alignment:full&download")
    assert (source["accession"], source["release"]) == ("PF00196.19", "38.0")
    assert source["sha256"] == hashlib.sha256(Path("got").read_bytes()).hexdigest()
    services.alignments["PF00196", "seed"] = seed = record("PF00196.19", 2)
    assert not current(kind="seed") and got() == seed


def test_the_cache_serves_until_it_is_damaged_or_pfam_moves_on(current, services):
    assert not current() and not current() and len(services.asked(BODY)) == 1
    next(Path("cache").glob("*.sto.gz")).write_bytes(b"rot")
    assert not current() and got() == GERE
    services.release, services.alignments["PF00196", "full"] = "39.0", record("PF00196.20")
    services.requests.clear()
    assert not current(access={"online": False}) and got() == GERE
    assert "not in the cache" in current("PF00002", access={"online": False})
    assert not services.requests
    assert not current() and got() == record("PF00196.20")


@pytest.mark.parametrize(
    ("accession", "kind", "message", "waited"),
    [
        ("PF09999", "full", "PF09999: InterPro has no such entry (204)", []),
        ("PF00003", "full", "PF00003: Pfam has retired this family (410)", []),
        ("PF00002", "full", "PF00002: its full alignment is empty", []),
        ("PF00196.18", "full", "PF00196.18: Pfam 38.0 has PF00196.19", []),
        ("PF00196", "seed", "finds no seed alignment for PF00196 (404)", [2, 4]),
    ],
)
def test_what_interpro_does_not_serve(current, waits, accession, kind, message, waited):
    assert message in current(accession, kind=kind) and waits == waited


@pytest.mark.parametrize(
    ("fault", "message", "waited"),
    [
        (status(404), "(404)", [2, 4]),
        (status(408), "408", [61, 61, 61]),
        (status(429, {"Retry-After": 37}), "429", [37, 37, 37]),
        (status(429, {"Retry-After": "soon"}), "429", [2, 4, 8]),
        (status(503), "503", [2, 4, 8]),
        (cut, "the connection was cut", [2, 4, 8]),
        (stall, "the server stalled", [2, 4, 8]),
        (shortened, "cut short", [2, 4, 8]),
        (body(gzip.compress(GERE[:-3].encode())), "cut short", [2, 4, 8]),
        (html, "not a Stockholm alignment", [2]),
        (body(RECORDS[2].encode()), "not the alignment of PF00196", [2]),
    ],
)
def test_a_fault_is_retried_within_bounds(current, services, waits, fault, message, waited):
    access = {"timeout_seconds": 0.2} if fault is stall else {}
    services.fail(BODY, *[fault] * (len(waited) + 2))
    error = current(access=access)
    assert message in error and f"attempts: {len(waited) + 1}" in error and waits == waited
    assert not list(Path("cache").glob("*.gz"))
    assert not current(access=access) and got() == GERE  # after one more fault


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (status(204), "no such full alignment (204)"),
        (status(403), "403 Forbidden"),
        (status(429, {"Retry-After": 7200}), "try again in 2.0 h"),
        (status(503, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), "asks you to try again"),
    ],
)
def test_a_refusal_is_not_retried(current, services, waits, fault, message):
    services.fail(BODY, fault)
    assert message in current() and not waits


@pytest.mark.parametrize("route", ["/interpro/$", "PF00196/$"])
def test_a_page_in_place_of_json(current, services, route):
    services.fail(route, html, html)
    assert "the reply is not" in current()


def test_a_server_that_is_down(current, services, waits):
    services.__exit__()
    assert "Connection refused" in current() and waits == [2, 4, 8]


def test_one_pass_serves_every_family_and_remembers_the_absent(pinned, services):
    assert "PF09999: Pfam 32.0 has no such family" in pinned("PF09999")
    assert not pinned("PF00001") and got("latin-1") == LARGE
    assert not pinned("PF00196.19", access={"online": False}) and got("latin-1") == GERE
    assert read_json(Path("record"))["md5_verified"]
    assert "Pfam 32.0 has PF00196.19" in pinned("PF00196.20")
    assert "no such family" in pinned("PF09999")
    assert "not in the cache" in pinned("PF00072", access={"online": False})
    assert len(services.asked(STREAM)) == 1
    assert not pinned("PF00072") and got("latin-1") == RECORDS[2]
    assert len(services.asked(STREAM)) == 2


def test_jobs_that_start_together_stream_once(pinned, services, tmp_path):
    release = Release(services.urls["pfam"], "32.0", "full", Access(cache="cache", online=True))
    names = ["PF00001", "PF00196", "PF00072"]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: release.fetch_alignment(name, names, tmp_path / name), names))
    found = [gzip.decompress(Path(name).read_bytes()).decode("latin-1") for name in names]
    assert found == RECORDS and len(services.asked(STREAM)) == 1


@pytest.mark.parametrize("fault", [cut, stall])
@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_stream_resumes_or_starts_again(pinned, services, waits, fault, ranges):
    services.ranges = ranges
    services.fail(STREAM, fault)
    assert not pinned("PF00001", access={"timeout_seconds": 0.3}) and got("latin-1") == LARGE
    assert (len(services.asked(STREAM)), waits) == ((2, []) if ranges else (3, [2]))


@pytest.mark.parametrize(
    ("route", "fault", "message"),
    [
        ("md5", body(b"0" * 32 + b"  Pfam-A.full.gz\n"), "the published one is 0000"),
        ("md5", html, "not a list of checksums"),
        ("version", html, "not a whole gzip file"),
        ("version", body(gzip.compress(b"Pfam release : 33.1\n")), "serves Pfam 33.1, not 32.0"),
        ("version", status(404), "there is no Pfam release 32.0"),
        (STREAM, html, "not a whole gzip file"),
        (STREAM, shortened, "not a whole gzip file"),
        (STREAM, body(gzip.compress(GERE[:-3].encode())), "not a whole file of Pfam alignments"),
    ],
)
def test_a_bad_release_leaves_nothing_in_the_cache(pinned, services, route, fault, message):
    services.fail(route, fault, fault)
    assert message in pinned()
    assert [path.suffix for path in Path("cache").rglob("*.*") if path.is_file()] in ([], [".lock"])


def test_seeds_of_a_release_without_checksums(pinned, services):
    services.add_release("32.0", [GERE], kind="seed")
    services.fail("md5", lambda due: Reply(404))
    assert not pinned(kind="seed") and not read_json(Path("record"))["md5_verified"]


def test_records_are_cut_alike_wherever_blocks_end(tmp_path):
    records = [record(f"PF{number:05}.1", number % 3) for number in range(6)]
    lines = "".join(records).encode().splitlines(keepends=True)
    for size in range(1, 30):
        blocks = (b"".join(lines[at : at + size]) for at in range(0, len(lines), size))
        wanted = [0, 2, 3, 5]
        assert len(extract(blocks, {f"PF{number:05}" for number in wanted}, tmp_path)) == 6
        found = [gzip.decompress(path.read_bytes()).decode() for path in sorted(tmp_path.iterdir())]
        assert found == [records[number] for number in wanted]
