import bz2
import gzip
import lzma
import tracemalloc

import numpy as np
import pytest
from pyhmmer.easel import MSAFile

from repae.data import family_simulator
from repae.data.alignments import read_alignment, stream_alignment
from repae.data.headers import parse_headers
from repae.data.rows import ALPHABET
from repae.data.sequence_files import open_sequences
from repae.errors import UserError

MATCHES = ["MKV-LE", "MRVDLE", "-KIDLQ"]
FULL = ["..MKv.V-LE.", "ahMR..VDLEk", "..-K.wIDLQ."]
SEED = ["MK.V.LE", "MRWVDLE", ".K.IDLQ"]


def fasta(rows):
    return "".join(f">s{at}\n{row}\n" for at, row in enumerate(rows))


def block(rows):
    return "".join(f"s{at}  {row}\n" for at, row in enumerate(rows))


def stockholm(rows, above="", below=""):
    return f"# STOCKHOLM 1.0\n{above}{block(rows)}{below}//\n"


def spelt(values):
    return ["".join(ALPHABET[symbol] for symbol in row) for row in values]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="my family.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


SAME_ALIGNMENT = {
    "full": stockholm(FULL, "#=GF SQ 3\n#=GS s0 AC P69905.2\n", "#=GR s2 SS ...........\n"),
    "seed": stockholm(SEED),
    "reference": stockholm(["mKAV-LE", "MRAVDLE", "~KAIDLQ"], below="#=GC RF xx.xxxx\n"),
    "interleaved": stockholm([r[:5] for r in FULL], below="\n" + block(r[5:] for r in FULL)),
    "fasta": fasta(MATCHES),
    "lower case": fasta(MATCHES).lower(),
    "a2m": fasta(FULL),
    "a3m": "#A3M#\n>ss_pred\nCCHHHC\n" + fasta(row.replace(".", "") for row in FULL) + "\0",
    "a3m of even width": fasta(["MKvV-LE", "MRVDLEk", "w-KIDLQ"]),
    "wrapped": fasta(f"{row[:4]}\n{row[4:]}\n" for row in MATCHES),
    "crlf and spaces": fasta(MATCHES).replace("\n", "  \r\n"),
    "crlf stockholm": stockholm(FULL).replace("  ", "\t").replace("\n", " \r\n"),
    "bom": "\ufeff" + stockholm(FULL),
    "latin-1": stockholm(FULL, "#=GF AU Müller\n#=GS s1 DE é\n").encode("latin-1"),
    "gzip": gzip.compress(fasta(FULL).encode()),
    "bzip2": bz2.compress(fasta(FULL).encode()),
    "xz": lzma.compress(fasta(FULL).encode()),
}


@pytest.mark.parametrize("form", SAME_ALIGNMENT)
def test_every_form_gives_the_same_rows(saved, form):
    found = read_alignment(saved(SAME_ALIGNMENT[form], "my family.gz"))
    assert spelt(found.rows.values) == MATCHES
    assert parse_headers(found.headers)["id"] == ["s0", "s1", "s2"]


def test_columns_are_numbered_as_in_the_file(saved):
    assert read_alignment(saved(stockholm(FULL))).rows.columns == ["3", "4", "7", "8", "9", "10"]
    assert read_alignment(saved(stockholm(SEED))).rows.columns == ["1", "2", "4", "5", "6", "7"]


def test_gappy_columns_stay_unless_it_is_a_seed_or_a_limit_is_set(saved):
    dashed = saved(fasta(row.replace(".", "-") for row in SEED))
    assert len(read_alignment(dashed).rows.columns) == 7
    assert spelt(read_alignment(dashed, max_gap_fraction=0).rows.values) == ["KVLE", "RVLE", "KILQ"]


def test_rare_residues_are_recoded_and_counted_in_match_columns_only(saved):
    rows = read_alignment(saved(fasta(["BZJxUOX*", "MKLbWYXX"]))).rows
    assert spelt(rows.values) == ["DELCK--", "MKLWY--"]
    assert rows.facts["recoded"] == {"B": 1, "Z": 1, "J": 1, "U": 1, "O": 1, "X": 3, "*": 1}


def test_repeated_fasta_names_are_kept(saved):
    assert read_alignment(saved(">a\nMK\n>a\nML\n")).headers == ["a", "a"]


TWO_RECORDS = stockholm(SEED[:2], "#=GF AC PF00001.3\n") + stockholm(
    FULL, "#=GF ID Second\n#=GF AC PF00002.7\n"
)


@pytest.mark.parametrize("record", ["2", "second", "PF00002", "PF00002.7"])
def test_a_record_is_chosen_by_number_name_or_accession(saved, record):
    assert spelt(read_alignment(saved(TWO_RECORDS), record).rows.values) == MATCHES


@pytest.mark.parametrize(
    ("content", "record", "message"),
    [
        (fasta(["MKVLE", "MKV"]), None, r"sequence 2 \('s1'\) has 3 columns .* unaligned"),
        (fasta(["MKvLE", "MKLE", "MkL"]), None, "sequence 3 .* 2 match columns .* first has 4"),
        (fasta(["MKVLE"] * 5000 + ["MK"]), None, "sequence 5001 .* truncated"),
        (fasta(["MKVLE"] * 4096 + ["MK"]), None, "sequence 4097 .* truncated"),
        (stockholm(FULL)[:-3], None, "ends without '//'"),
        (stockholm(FULL)[:-3] + stockholm(FULL), None, "ends without '//'"),
        (gzip.compress(stockholm(FULL).encode())[:-20], None, "truncated or damaged"),
        (gzip.compress(fasta(FULL).encode())[:12] + b"\xff" * 40, None, "truncated or damaged"),
        (b"BZh" + b"\xff" * 40, None, "truncated or damaged"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 40, None, "truncated or damaged"),
        ("", None, "holds no data"),
        (">a\n>b\n", None, "holds no sequences"),
        (stockholm([], "#=GF SQ 0\n"), None, "holds no sequences"),
        ("\n<!DOCTYPE html>\n<html>404</html>", None, "web page"),
        ('{"Error": "no such entry"}', None, "server's reply"),
        ("CLUSTAL W\n\ns0 MKV\n", None, "starts with neither"),
        (fasta(["ACGT-ACGTNACGGTTAACC"] * 3), None, "nucleotides"),
        (fasta(["acgu-acguuacgguuaacc"] * 3), None, "nucleotides"),
        (fasta(["MKV", "M3V"]), None, r"sequence 2 \('s1'\) has '3' at position 2"),
        (fasta(["---", "-X-"]), None, "all gaps"),
        (fasta(["M..", ".K.", "..V"]), None, "max_gap_fraction"),
        (stockholm(FULL, "#=GF SQ 4\n"), None, "declares 4 sequences but holds 3"),
        (stockholm(FULL, below="#=GC RF xx\n"), None, "RF' has 2 columns"),
        (stockholm(FULL, below="lonely\n"), None, "line 5: expected a name"),
        (stockholm(FULL, below="\ns0 MK\n"), None, "3 sequences in block 1 but 1 in block 2"),
        (stockholm(FULL, below="\ns0 M\ns2 M\ns1 M\n"), None, "'s1' is not at the same place"),
        (stockholm(FULL) + "s3 MKV\n", None, "line 6: text after"),
        (TWO_RECORDS, None, "several records.*PF00001.3 and PF00002.7"),
        (TWO_RECORDS, "PF00002.8", "no record 'PF00002.8'; choose among PF00001.3, PF00002.7"),
        (fasta(MATCHES), "1", "only Stockholm"),
    ],
    ids=lambda value: "" if value is None or len(value) > 40 else None,
)
def test_bad_input_gets_one_line_naming_the_file(saved, content, record, message):
    path = saved(content)
    with pytest.raises(UserError, match=message) as raised:
        read_alignment(path, record)
    assert str(raised.value).startswith(f"{path}: ") and "\n" not in str(raised.value)


@pytest.mark.parametrize("file_format", ["pfam", "stockholm", "a2m", "afa"])
def test_what_easel_writes_gives_the_simulated_rows(tmp_path, file_format):
    family = family_simulator.simulate_family(2500, columns=60, insert_columns=200)
    family_simulator.write_stockholm(family, tmp_path / "family.sto")
    with MSAFile(tmp_path / "family.sto") as file:
        easel = file.read()
    marks = ["x" if mark.isupper() or mark == "-" else "." for mark in easel.alignment[0]]
    if file_format == "a2m":
        easel.reference = "".join(marks)
    with (tmp_path / "again").open("wb") as out:
        easel.write(out, file_format)  # "stockholm" is interleaved
    found = read_alignment(tmp_path / "again")
    np.testing.assert_array_equal(found.rows.values, family.values)
    assert parse_headers(found.headers)["id"] == list(easel.names)


def streamed(path, trained):
    batches = list(stream_alignment(open_sequences(path), trained.columns, trained.facts))
    return spelt(np.concatenate([values for _, values in batches]))


@pytest.mark.parametrize("limit", [None, 0])
@pytest.mark.parametrize("rows", [FULL, SEED, MATCHES, [row.replace(".", "") for row in FULL]])
def test_any_cut_of_the_training_file_gets_the_training_columns(saved, rows, limit):
    trained = read_alignment(saved(fasta(rows)), max_gap_fraction=limit).rows
    expected = spelt(trained.values)
    for cut in ([0], [1], [2], [2, 0], [0, 1, 2]):
        for form in (rows, expected):
            new = saved(fasta(form[at] for at in cut), "new")
            assert streamed(new, trained) == [expected[at] for at in cut]


def test_rows_cut_from_a_record_may_keep_its_declared_size(saved):
    trained = read_alignment(saved(stockholm(SEED))).rows
    assert streamed(saved(stockholm(SEED[2:], "#=GF SQ 3\n"), "new"), trained) == MATCHES[2:]


def test_new_sequences_may_place_their_inserts_anywhere(saved):
    trained = read_alignment(saved(stockholm(FULL))).rows
    for row in ("MKaaaaaVDLE", "MKVDLE.....", "MKVDLEw"):  # the first two have the raw width
        assert streamed(saved(fasta([row]), "new"), trained) == ["MKVDLE"]


def test_a_seed_row_with_as_many_residues_as_match_columns_is_not_realigned(saved):
    trained = read_alignment(saved(stockholm(SEED))).rows
    assert streamed(saved(fasta(["MKWV.LE"]), "new"), trained) == ["MKV-LE"]


@pytest.mark.parametrize("row", ["MKVDL", "MKVDLEW", "MKaVDL", "MKVDLEWaaaa"])
def test_a_wrong_width_is_refused_before_any_batch(saved, row):
    trained = read_alignment(saved(stockholm(FULL))).rows
    with pytest.raises(UserError, match=r"model takes 6 match columns \(or all 11"):
        streamed(saved(fasta([row]), "new"), trained)


def test_streaming_memory_does_not_grow(saved):
    trained = read_alignment(saved(stockholm(FULL))).rows
    peaks = []
    for count in (9000, 27000):
        path = saved(stockholm(FULL[:1] * count), "new")
        tracemalloc.start()
        batches = stream_alignment(open_sequences(path), trained.columns, trained.facts)
        assert sum(len(ids) for ids, _ in batches) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize(
    ("header", "taxid", "species", "accession"),
    [
        ("HBA_HUMAN/7-106 AC=P69905.2", "", "HUMAN", "P69905"),
        ("A0A370X5B3_9GAMM/1736-1853", "", "9GAMM", "A0A370X5B3"),
        ("tr|Q3SA23|Q3SA23_9HIV1 Nef OS=HIV-1 OX=11676 GN=nef", "11676", "9HIV1", "Q3SA23"),
        ("UniRef50_Q9K794 Protein n=3 Tax=Bacillus TaxID=1386", "1386", "", "Q9K794"),
        ("A0A060W133|unreviewed|name|taxID:8022", "8022", "", "A0A060W133"),
        ("I3SBU8.1/24-84", "", "", "I3SBU8"),
        ("P53_PIG DE=p53 OX=9823", "9823", "PIG", ""),
        ("UniRef100_UPI0002897BAD/1-160 BOX=3", "", "", ""),
        ("", "", "", ""),
    ],
)
def test_headers(header, taxid, species, accession):
    parsed = parse_headers([header])
    assert parsed["taxid"] + parsed["species"] + parsed["accession"] == [taxid, species, accession]


def test_sample_numbers_are_accessions_only_among_real_ones():
    numbered = ["P00017", "Q12345_clone2 from a pond", "reference"]
    assert parse_headers(numbered)["accession"] == ["", "", ""]
    for real in ("Q9XYZ1/3-40", "sp|P69905|HBA_HUMAN", "P69905 AC=P69905"):
        assert parse_headers([*numbered, real])["accession"][:3] == ["P00017", "Q12345", ""]
