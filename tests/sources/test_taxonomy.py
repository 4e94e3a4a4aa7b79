"""The taxdump, the speclist, and each row's taxid."""

import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

from repae.config.sources import Urls
from repae.data.rows import Rows
from repae.data.split import Split
from repae.data.taxonomy import build_database
from repae.files import read_json, read_tsv
from tests.services import Reply, body, cut, html, shortened, status

KB, SEARCH, DATABASES = "uniprotkb/accessions", "uniparc/search", "/databases"
SPECLIST = b"Release:     2026_02 of 01-Apr-2026\n9BACT B       2: N=Bacteria\n"


def dump():
    taxids, packed = [1, 2, 11, 12, 13, 14, 15], io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("nodes.dmp", "".join(f"{t}\t|\t1\t|\tno rank\t|\n" for t in taxids))
        names = "".join(f"{t}\t|\tT{t}\t|\t\t|\tscientific name\t|\n" for t in taxids)
        archive.writestr("names.dmp", names)
        archive.writestr("merged.dmp", "9\t|\t2\t|\n")
    return packed.getvalue()


@pytest.fixture
def download(step, services):
    services.add_taxdump(b"the latest")
    services.files["/ncbi/taxdump_archive/taxdmp_2019-07-01.zip"] = dump()
    services.files["/speclist.txt"] = SPECLIST

    def run(key, setting="latest", **access):
        url = Urls(**services.urls).taxonomy_file(key, setting)
        return step(f"download_{key}", url, access=access)

    return run


@pytest.fixture
def look_up(step, repae, services):
    def run(headers, *flags, **options):
        # With nothing in the file that is plainly UniProt's, P00001 would be a sample number.
        noted = [f"{headers[0]} AC={re.split('[._/ ]', headers[0])[0]}", *headers[1:]]
        Path("family.fa").write_text("".join(f">{header}\nMKV\n" for header in noted))
        repae("step", "prepare", "--alignment=family.fa", "--rows=rows", "--names=names")
        Split(np.zeros(len(headers), "u1"), np.arange(len(headers))).save(Path("split"))
        return step("look_up_taxids", services.urls["uniprot"], *flags, names="names", **options)

    return run


@pytest.fixture
def label(repae):
    def run(*options):
        files = ["rows", "names", "split", "labels", "table", "sequences", "dataset"]
        return repae("step", "label", *(f"--{file}={file}" for file in files), *options)[2]

    return run


def answers():
    return {row[0]: (row[1], row[2]) for row in read_tsv(Path("got")).to_numpy()}


def test_only_the_latest_goes_stale_and_only_online(download, services):
    assert "not in the cache" in download("taxdump", online=False) and not services.requests
    assert not download("taxdump") and read_json(Path("record"))["md5_verified"]
    services.add_taxdump(b"a newer one")
    for access in ({}, {"max_age_days": 999_999}, {"max_age_days": 0, "online": False}):
        assert not download("taxdump", **access) and Path("got").read_bytes() == b"the latest"
    assert not download("taxdump", max_age_days=0) and Path("got").read_bytes() == b"a newer one"
    for _ in range(2):
        assert not download("taxdump", "2019-07-01", max_age_days=0)
    assert len(services.asked("zip")) == 1 and zipfile.is_zipfile("got")
    assert not download("speclist") and Path("got").read_bytes() == SPECLIST
    assert read_json(Path("record"))["release"] == "2026_02"


@pytest.mark.parametrize(
    ("key", "setting", "route", "fault", "message"),
    [
        ("taxdump", "latest", "gz$", shortened, "the published one is"),
        ("taxdump", "latest", "md5", html, "not an MD5 checksum"),
        ("taxdump", "2019-07-01", "zip", html, "not a whole zip"),
        ("taxdump", "2019-07-01", "zip", body(dump().replace(b"T11", b"T99")), "names.dmp"),
        ("taxdump", "2019-07-15", "zip", None, "first of a month"),
        ("speclist", "latest", "speclist", html, "not UniProt's speclist"),
        ("speclist", "latest", "speclist", status(404), "404 Not Found"),
    ],
)
def test_a_bad_taxonomy_file(download, services, key, setting, route, fault, message):
    services.fail(route, fault, fault)
    assert message in download(key, setting)
    assert "not in the cache" in download(key, setting, online=False)


def test_a_failed_refresh_keeps_the_cached_file(download, services):
    assert not download("taxdump")
    services.fail("gz$", html, html)
    assert download("taxdump", max_age_days=0)
    assert not download("taxdump", online=False) and Path("got").read_bytes() == b"the latest"


def test_each_row_takes_its_taxid_from_the_first_source_that_has_it(look_up, label, services):
    services.page_size = 1
    services.active = {"P00001": 15, "P00002": 15, "P00003": 13, "P00007": 777, "Q00009": 11}
    services.merged = {"P00005": "Q00009"}
    services.archive = {
        "UPI0000000001": {"P00004.1": 12},
        "UPI0000000002": {"P00004.2": 14},
        "UPI0000000003": {"WP_1": 11, "Q11111": 12, "P00005.1": 15},
    }
    headers = [f"P0000{number}_9BACT/1-3" for number in (1, 2, 3, 4, 5, 6, 7)]
    headers[1] += " OX=12"
    Path("mine.csv").write_text("id,taxid\nP00001_9BACT,11\n")
    assert not look_up([*headers, "P00003_9BACT/5-7", "secret_clone"], user_taxids="mine.csv")
    sent = " ".join(services.requests)
    assert "accessions=P00003,P00004,P00005,P00006,P00007&" in sent
    assert not any(private in sent for private in ("P00001", "P00002", "secret", "9BACT", "MKV"))
    assert [request.split("/")[3] for request in services.asked(DATABASES)] == ["UPI0000000003"]
    source = read_json(Path("record"))
    assert source["accessions"] == {"uniprot": 2, "uniparc": 2, "none": 1}
    assert source["releases"] == ["2026_02"]

    Path("dump").write_bytes(dump())
    Path("spec").write_bytes(SPECLIST)
    build_database(Path("dump"), Path("taxa"))
    label("--database=taxa", "--speclist=spec", "--looked-up=got", "--user-taxids=mine.csv")
    assert read_tsv(Path("sequences"))["taxid"].fillna(0).tolist() == [
        11,
        12,
        13,
        14,
        15,
        2,
        2,
        13,
        0,
    ]
    assert read_json(Path("dataset"))["taxids"] == {
        **{"from_table": 1, "from_header": 1, "from_uniprot": 2, "from_uniparc": 2},
        **{"from_species_code": 2, "none": 1, "merged": 0, "unknown": 0},
        **{"looked_up_but_unknown": 1, "not_looked_up": 0},
    }

    assert not look_up(["P00003", "P00008"], "--partial", access={"online": False})
    label("--database=taxa", "--looked-up=got")
    counts = read_json(Path("dataset"))["taxids"]
    assert (counts["from_uniprot"], counts["not_looked_up"]) == (1, 1)

    assert not look_up(["no_accession_here"]) and not answers()
    label("--database=taxa", "--looked-up=got")
    assert read_json(Path("dataset"))["taxids"]["none"] == 1


def test_an_interrupted_look_up_goes_on_where_it_stopped(look_up, services):
    truth = {f"A0A000A{number % 100:02}{number // 100}": number + 2 for number in range(700)}
    names = sorted(truth)
    services.active = {name: truth[name] for name in names[120:]}
    services.archive = {f"UPI{truth[name]:010}": {f"{name}.1": truth[name]} for name in names[:120]}
    services.fail(KB, None, *[status(503)] * 4)
    services.fail(SEARCH, None, *[status(500)] * 4)
    assert "503" in look_up(names)
    assert "the taxids of 320 accessions: not in" in look_up(names, access={"online": False})
    assert not look_up(names, "--partial", access={"online": False}) and len(answers()) == 380
    assert "500" in look_up(names)
    assert not look_up(names)
    assert {name: taxid for name, (taxid, _) in answers().items()} == truth
    assert [len(services.asked(route)) for route in (KB, SEARCH, DATABASES)] == [2 + 4, 3 + 4, 0]


def test_an_absence_goes_stale_and_a_taxid_does_not(look_up, services):
    services.active = {"P00001": 11}
    assert not look_up(["P00001", "P00002"])
    services.active = {"P00001": 12, "P00002": 13}
    assert not look_up(["P00001", "P00002"]) and answers()["P00002"] == (0, "none")
    assert not look_up(["P00001", "P00002"], access={"max_age_days": 0})
    assert answers() == {"P00001": (11, "uniprot"), "P00002": (13, "uniprot")}


@pytest.mark.parametrize("route", [KB, SEARCH, DATABASES])
@pytest.mark.parametrize("fault", [status(429), status(400), cut, html, shortened])
def test_an_outage_fails_the_rule(look_up, services, route, fault):
    services.active = {"P00001": 123456789}
    services.archive = {"UPI0000000001": {"P00002.1": 12, "WP_1": 13}}
    services.fail(route, *[fault] * 4)
    assert look_up(["P00001", "P00002"]).startswith(services.urls["uniprot"])


def test_a_changed_uniparc_format_is_not_taken_for_an_absence(look_up, services):
    services.fail(SEARCH, *[body(b'{"results": [{"uniParcId": "UPI0000000001"}]}')] * 2)
    assert "lists no UniProtKB accessions" in look_up(["P00002"])


def test_pages_stay_on_the_configured_route_and_end(look_up, services):
    link = f'<{services.base}/elsewhere?accessions=P00001,P00002&cursor=0>; rel="next"'
    services.fail(KB, *[lambda due: Reply(200, due.body, {"Link": link})] * 3)
    assert "in a circle" in look_up(["P00001"]) and not services.asked("elsewhere")


def test_a_damaged_store_of_answers(look_up, services):
    assert not look_up(["P00001"])
    next(Path("cache").glob("*uniprot")).write_bytes(b"rot" * 100)
    assert "delete it" in look_up(["P00001"])


@pytest.mark.parametrize(
    ("typed", "taxid"),
    [("562.0", 562), ("562,0", 562), (" 562", 562), ("9606.000", 9606)]
    + [(typed, None) for typed in ("9,606", "9.606", "9.000", "5.62e+02", "562.5", "-562")],
)
def test_taxids_as_people_type_them(look_up, label, typed, taxid):
    look_up(["a", "b"])
    Path("mine.tsv").write_text(f"id\ttaxid\na\t{typed}\nb\t2\n")
    error = label("--user-taxids=mine.tsv")
    if taxid:
        assert read_tsv(Path("sequences"))["taxid"].tolist() == [taxid, 2]
    else:
        assert f"mine.tsv: the taxid of 'a' is '{typed}'" in error and "plain digits" in error


def test_a_matrix_is_described_without_its_column_names(look_up, label):
    look_up(["a", "b"])
    facts = {"coding": {"columns": ["x", "y"]}, "ones": 2}
    Rows(np.eye(2, dtype="u1"), "binary", ["x", "y"], "genes.csv", facts).save(Path("rows"))
    label()
    assert read_json(Path("dataset")).keys() & facts.keys() == {"ones"}
