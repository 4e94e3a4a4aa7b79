import gzip
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from repae import Autoencoder, read_alignment, read_matrix
from repae.autoencoder.model import load_models
from repae.data import match_columns
from repae.data.family_simulator import simulate_family, write_stockholm
from repae.data.rows import ALPHABET, MISSING
from repae.files import read_tsv
from tests.stored.make import FOLDER as STORED

QUICK = {"units": 16, "steps": 40, "gammas": [0.01], "repeats": 1}
FAMILY = simulate_family(rows=200, columns=40, seed=2)
ROWS = ["".join(ALPHABET[symbol] for symbol in row) for row in FAMILY.values]
WHOLE = next(row for row in ROWS if "-" not in row)
TABLE_MODEL = STORED / "binary.tuned.r-ae.safetensors"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Trained on family.sto.gz, which lies beside it and has insert columns."""
    folder = tmp_path_factory.mktemp("family")
    write_stockholm(FAMILY, folder / "family.sto.gz")
    fitted = Autoencoder(model="s-ae", settings=QUICK).fit(folder / "family.sto.gz")
    fitted.save(folder / "model.safetensors")
    return folder / "model.safetensors"


@pytest.fixture
def embed(repae, model, tmp_path):
    """The codes and the matches for a file, or for the text of one."""

    def run(source, *options, model=model):
        if isinstance(source, str):
            (tmp_path / "new").write_text(source)
            source = tmp_path / "new"
        files = tmp_path / "codes.tsv", tmp_path / "matches.tsv"
        status, _, error = repae(
            "embed", model, source, "-o", files[0], "--matches", files[1], *options
        )
        assert status == 0, error
        return [read_tsv(file, ("id", "aligned")).set_index("id") for file in files]

    return run


@pytest.fixture
def refused(repae, tmp_path):
    """The message of an embedding that must fail and leave the folder as it was."""

    def run(*arguments, output=tmp_path / "codes.tsv"):
        (tmp_path / "codes.tsv").write_text("earlier codes")
        before = {file: file.read_bytes() for file in tmp_path.iterdir()}
        status, _, error = repae("embed", *arguments, "-o", output)
        assert status == 2 and error.count("\n") == 1, error
        assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
        return error

    return run


def fasta(rows):
    return "".join(f">s{number} a note\n{row}\n" for number, row in enumerate(rows))


def unrelated(count, length):
    letters = np.random.default_rng(0).choice(list(ALPHABET[:20]), (count, length))
    return ["".join(row) for row in letters]


def encoded(model, values):
    return load_models(model)[0].encode(values)


def interleaved(rows):
    blocks = (
        "".join(f"s{number} {row[part]}\n" for number, row in enumerate(rows))
        for part in (slice(25), slice(25, None))
    )
    return "# STOCKHOLM 1.0\n" + "\n".join(blocks) + "//\n"


FORMATS = {
    "fasta": fasta,
    "wrapped": lambda rows: fasta(f"{row[:7]}\r\n{row[7:]}" for row in rows),
    "lower case": lambda rows: fasta(row.lower() for row in rows),
    "stop codons": lambda rows: fasta(row + "*" for row in rows),
    "a2m": lambda rows: fasta(r[:9] + ("ab", "..")[n % 2] + r[9:] for n, r in enumerate(rows)),
    "a3m": lambda rows: fasta(
        r[: n % 30] + "k" * (n % 3) + r[n % 30 :] for n, r in enumerate(rows)
    ),
    "interleaved": interleaved,
}


@pytest.mark.parametrize("form", FORMATS)
def test_each_aligned_format_gives_the_codes_of_its_match_columns(embed, model, form, monkeypatch):
    monkeypatch.setattr(match_columns, "_BATCH_ROWS", 64)
    codes, matches = embed(FORMATS[form](ROWS))
    assert list(codes.index) == [f"s{number}" for number in range(len(ROWS))]
    assert list(codes) == [f"unit_{unit}" for unit in range(16)]
    assert list(matches.aligned) == ROWS and set(matches.status) == {"as written"}
    np.testing.assert_allclose(codes, encoded(model, FAMILY.values), atol=1e-4)


def test_the_training_file_gives_the_same_codes_in_python(embed, model):
    file = model.with_name("family.sto.gz")
    codes, opened = embed(file)[0], Autoencoder.load(model)
    np.testing.assert_allclose(codes, encoded(model, FAMILY.values), atol=1e-4)
    pd.testing.assert_frame_equal(codes.astype("float32"), opened.embed(file), check_exact=True)
    np.testing.assert_array_equal(codes.astype("float32"), opened.transform(read_alignment(file)))


def test_stripped_sequences_come_back_to_their_columns(embed, model, monkeypatch):
    monkeypatch.setattr(match_columns, "_BATCH_ROWS", 64)
    written = [text for _, text in read_alignment(model.with_name("family.sto.gz")).file.rows()]
    stripped = [text.replace(".", "").replace("-", "").upper() for text in written]
    (codes, matches), expected = embed(fasta(stripped)), encoded(model, FAMILY.values)
    agree = np.array(list(map(list, matches.aligned))) == np.array(list(map(list, ROWS)))
    assert agree.mean() > 0.97
    assert np.quantile(cosines(codes.to_numpy(), expected), 0.05) > 0.95
    assert np.median(cosines(codes.to_numpy(), np.roll(expected, 1, 0))) < 0.7
    in_python = Autoencoder.load(model).transform(stripped)
    np.testing.assert_array_equal(codes.astype("float32"), in_python)


def cosines(one, other):
    return (one * other).sum(1) / np.linalg.norm(one, axis=1) / np.linalg.norm(other, axis=1)


def test_a_domain_is_found_in_a_protein(embed):
    flank, loop = unrelated(2, 30)
    proteins = [WHOLE, flank + WHOLE.lower() + loop + "*", WHOLE[:20] + loop + WHOLE[20:]]
    codes, matches = embed(fasta(proteins))
    assert list(matches.aligned) == [WHOLE] * 3
    assert matches[["start", "end"]].to_numpy().tolist() == [[1, 40], [31, 70], [1, 70]]
    np.testing.assert_allclose(codes.iloc[1:], codes.iloc[[0, 0]], atol=1e-4)


def test_repeats_give_the_best_copy_or_each(embed, caplog):
    weaker = "".join("P" if at % 8 == 4 else letter for at, letter in enumerate(WHOLE))
    text = fasta([weaker + "GSGSGSGSGS" + WHOLE, unrelated(1, 90)[0]])
    assert embed(text)[1].loc["s0", ["start", "domains"]].tolist() == [51, 2]
    assert "more than once" in caplog.text
    assert list(embed(text, "--all-domains")[0].index) == ["s0/1-40", "s0/51-90", "s1"]


@pytest.mark.parametrize(
    "outsiders",
    [unrelated(30, 150), unrelated(30, 40), ["", "M", "X" * 40], [*unrelated(30, 40), "-" * 40]],
    ids=["long", "of the family's width", "empty", "aligned"],
)
def test_outsiders_keep_their_rows_but_get_no_code(embed, caplog, outsiders):
    codes, matches = embed(fasta([*outsiders, WHOLE]))
    assert codes.iloc[:-1].isna().all(axis=None) and codes.iloc[-1].notna().all()
    assert list(matches.status == "not in family") == [True] * len(outsiders) + [False]
    assert f"{len(outsiders)} of {len(outsiders) + 1} rows" in caplog.text


def test_a_shifted_row_is_realigned_unless_it_is_said_to_be_aligned(embed):
    text = fasta([WHOLE[3:] + "GSG"])
    assert embed(text)[1].aligned.item() == "---" + WHOLE[3:]
    assert embed(text, "--aligned")[1].aligned.item() == WHOLE[3:] + "GSG"
    assert embed(fasta([WHOLE[:9] + "--" + WHOLE[9:]]), "--unaligned")[1].aligned.item() == WHOLE


def test_ids_stay_text(embed, tmp_path):
    ids = ["=1+1", "<script>", '"a;b', "007", "NA", "NA", "$x_1$"]
    assert list(embed("".join(f">{name}\n{WHOLE}\n" for name in ids))[0].index) == ids
    assert "\n'=1+1\t" in (tmp_path / "codes.tsv").read_text()


def test_a_compressed_output(repae, embed, model, tmp_path):
    embed(fasta(ROWS))
    assert repae("embed", model, tmp_path / "new", "-o", tmp_path / "codes.tsv.gz")[0] == 0
    unpacked = gzip.decompress((tmp_path / "codes.tsv.gz").read_bytes())
    assert unpacked == (tmp_path / "codes.tsv").read_bytes()


def test_a_table_is_matched_by_column_name(embed):
    table = pd.read_csv(STORED / "binary.input").astype(float)
    table.iloc[1, 3] = table.iloc[2] = np.nan
    expected = encoded(TABLE_MODEL, table.fillna(MISSING).to_numpy(np.uint8))
    expected[2] = np.nan
    ids = pd.Index([f"strain {number}" for number in range(8)], name="id")
    shuffled = table.iloc[:, ::-1].assign(extra=1).set_axis(ids)
    codes = embed(shuffled.to_csv(), model=TABLE_MODEL)[0]
    assert list(codes.index) == list(ids)
    np.testing.assert_allclose(codes, expected, atol=1e-5)
    in_python = Autoencoder.load(TABLE_MODEL).embed(shuffled)
    pd.testing.assert_frame_equal(codes.astype("float32"), in_python, check_exact=True)


def test_a_table_is_coded_as_the_training_table_was(embed, tmp_path):
    values = np.random.default_rng(0).integers(2, size=(60, 12), dtype=np.uint8)
    table = pd.DataFrame(2 - values).add_prefix("q")
    fitted = Autoencoder(model="s-ae", settings=QUICK).fit(read_matrix(table, positive=1))
    fitted.save(path := tmp_path / "model.safetensors")
    codes = embed(table.head(1).to_csv(index=False), model=path)[0]
    np.testing.assert_allclose(codes, encoded(path, values[:1]), atol=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (fasta([WHOLE[:30] + "-"]), "have 31 columns, but the model takes 40"),
        (fasta([WHOLE, WHOLE[:30] + "-"]), "--unaligned"),
        (fasta(["ACGT" * 30]), "nucleotides"),
        (fasta([WHOLE, "MK1V"]), "sequence 2 ('s1') has '1' at position 3"),
        (fasta(["MKV" * 40_000]), "120,000 residues"),
        ("a,b\n0,1\n", "starts with neither"),
        ("", "holds no data"),
    ],
    ids=["narrow", "ragged", "DNA", "digit", "huge", "table", "empty"],
)
def test_wrong_sequences(refused, model, tmp_path, text, message):
    (tmp_path / "new").write_text(text)
    error = refused(model, tmp_path / "new")
    assert message in error and str(tmp_path / "new") in error


def test_wrong_kinds_of_model(refused, tmp_path):
    sequences, table = STORED / "protein.input", STORED / "binary.input"
    assert "reads a 0/1 table" in refused(TABLE_MODEL, sequences)
    assert "options for sequences" in refused(TABLE_MODEL, table, "--unaligned")
    assert "lacks 24 of the model's columns" in refused(TABLE_MODEL, STORED / "cohort.input")
    assert "not a repae autoencoder" in refused(STORED / "cohort.tuned/rbm.safetensors", table)
    assert "is a folder" in refused(STORED, table)
    assert "no such file" in refused(tmp_path / "absent", table)
    assert "not a repae autoencoder" in refused(table, TABLE_MODEL)


def test_damaged_and_newer_models(refused, tmp_path):
    path, table, arrays = tmp_path / "model", STORED / "binary.input", load_file(TABLE_MODEL)
    with safe_open(TABLE_MODEL, "numpy") as stored:
        header = json.loads(stored.metadata()["repae"])
    path.write_bytes(TABLE_MODEL.read_bytes()[:-10])
    assert "damaged" in refused(path, table)
    path.write_bytes(TABLE_MODEL.read_bytes().replace(b"networks", b"netw0rks"))
    assert "damaged" in refused(path, table)
    save_file(arrays, path, {"repae": json.dumps(header | {"version": 99})})
    assert "upgrade repae" in refused(path, table)
    header["info"]["models"][0]["diverged"] = True
    save_file(arrays, path, {"repae": json.dumps(header)})
    assert "diverged" in refused(path, table)


def test_no_input_is_overwritten(refused, tmp_path):
    model = shutil.copy(TABLE_MODEL, tmp_path)
    table = shutil.copy(STORED / "binary.input", tmp_path)
    (tmp_path / "link").symlink_to(table)
    for output in (model, table, tmp_path / "link"):
        assert "would replace" in refused(model, table, output=output)
    assert "would replace" in refused(model, table, "--matches", tmp_path / "codes.tsv")
    assert "not a regular file" in refused(model, table, output=tmp_path)


@pytest.mark.parametrize("name", ["codes.csv", "codes.CSV.gz", "codes.xlsx"])
def test_a_name_that_promises_another_format(refused, tmp_path, name):
    assert "tab-separated" in refused(TABLE_MODEL, STORED / "binary.input", output=tmp_path / name)


def test_a_real_family_and_real_outsiders(real_data):
    files = [real_data / "pfam" / f"{name}_full.sto.gz" for name in ("PF12464.8", "PF00074.15")]
    family, others = map(read_alignment, files)
    fitted = Autoencoder(model="s-ae", settings=QUICK | {"units": 60}).fit(family)
    members, outsiders = (
        [text.replace(".", "").replace("-", "").upper() for _, text in each.file.rows()]
        for each in (family, others)
    )
    assert np.quantile(cosines(fitted.transform(members), fitted.transform(family)), 0.05) > 0.85
    assert np.isnan(fitted.transform(outsiders)).all()
