"""The rules from an alignment to its labels."""

import json
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pytest

from repae.data import family_simulator
from repae.data.alignments import read_alignment
from repae.data.headers import parse_headers
from repae.data.labels import NO, UNKNOWN, YES, Labels
from repae.data.match_columns import batches, marked_letters, survey
from repae.data.rows import Rows
from repae.data.sequence_files import open_sequences
from repae.data.split import Split, split_rows
from repae.data.taxids import read_speclist, species_taxids
from repae.data.taxon_labels import Placement, taxon_labels
from repae.data.taxonomy import Taxonomy, build_database
from repae.errors import UserError
from repae.files import read_json, read_tsv

TREE = {  # taxid: (parent, name)
    1: (1, "root"),
    131567: (1, "cellular organisms"),
    2: (131567, "Bacteria"),
    1224: (2, "Pseudomonadota"),
    1236: (1224, "Gammaproteobacteria"),
    562: (1236, "Escherichia coli"),
    28211: (1224, "Alphaproteobacteria"),
    1239: (2, "Bacillota"),
    1386: (1239, "Bacillus"),
    10239: (1, "Viruses"),
}
DUMP = {
    "nodes.dmp": "".join(f"{t}\t|\t{up}\t|\tno rank\t|\n" for t, (up, _) in TREE.items()),
    "names.dmp": "".join(
        f"{t}\t|\t{n}\t|\t\t|\tscientific name\t|\n" for t, (_, n) in TREE.items()
    ),
    "merged.dmp": "662101\t|\t562\t|\n",
}


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taxonomy")
    build_database(write_zip(folder / "taxdmp_2019-07-01.zip", DUMP), folder / "taxa.sqlite")
    return folder / "taxa.sqlite"


@pytest.fixture
def step(repae, tmp_path, monkeypatch):
    """Run a step in a scratch folder; an option that is left out names a file after itself."""
    monkeypatch.chdir(tmp_path)
    own_files = {
        "prepare": "rows names",
        "label": "rows names split labels table sequences dataset",
    }

    def run(name, status=0, **options):
        options = {key: key for key in own_files.get(name, "").split()} | options
        code, _, error = repae(
            "step", name, *(f"--{key.replace('_', '-')}={value}" for key, value in options.items())
        )
        assert code == status, error
        return error

    return run


@pytest.fixture
def prepared(step, tmp_path):
    """Prepare a family with these headers, all of it in train."""

    def prepare(headers):
        (tmp_path / "family.fa").write_text("".join(f">{header}\nMKV\n" for header in headers))
        step("prepare", alignment="family.fa")
        Split(np.zeros(len(headers), "u1"), np.arange(len(headers))).save(tmp_path / "split")

    return prepare


def test_labels_of_a_hand_worked_family(database):
    taxids = np.array([562, 662101, 28211, 1386, 10239, 1224, 131567, 1, 77, 0, 1239])
    taxonomy = Taxonomy(database)
    placement = Placement.of(taxids, taxonomy)
    assert placement.taxids.tolist() == [562, 562, 28211, 1386, 10239, 1224, 131567, 1, 0, 0, 1239]
    found = taxon_labels(placement, taxonomy, np.arange(11), max_depth=3, min_sequences=1)
    assert [(label.key, label.depth, label.task) for label in found.labels] == [
        ("2", 1, ""),
        ("1224", 2, ""),
        ("1236", 3, "Pseudomonadota"),
        ("28211", 3, "Pseudomonadota"),
        ("1239", 2, ""),
        ("1386", 3, ""),
        ("10239", 1, ""),
    ]
    signs = {YES: "+", NO: "-", UNKNOWN: "?"}
    assert ["".join(map(signs.get, row)) for row in found.states[found.row_class]] == [
        *["+++----"] * 2,
        "++-+---",
        "+---++-",
        "------+",
        "++??---",
        "??????-",
        *["???????"] * 3,
        "+---+?-",
    ]
    in_train = taxon_labels(placement, taxonomy, np.array([0, 2, 4]), 5, min_sequences=2)
    assert [label.name for label in in_train.labels] == ["Bacteria", "Pseudomonadota"]


def test_a_taxid_comes_from_the_table_then_the_header_then_the_code(
    step, prepared, database, tmp_path
):
    prepared(["A_ECOLI OX=2", "B_ECOLI OX=662101", "C_9GAMM", "D_ECOLI TaxID=77", "=1+1"])
    (tmp_path / "spec").write_text("ECOLI B     562: N=E. coli\n9GAMM B    1236: N=Gamma\n")
    (tmp_path / "mine.csv").write_text("id,note,Tax ID\nA_ECOLI,x,1386\nB_ECOLI,y,\n")
    limits = '{"min_sequences": 2}'
    step("label", database=database, speclist="spec", user_taxids="mine.csv", limits=limits)
    assert (tmp_path / "sequences").read_text().splitlines() == [
        "id\tsplit\ttaxid",
        "A_ECOLI\ttrain\t1386",
        "B_ECOLI\ttrain\t562",
        "C_9GAMM\ttrain\t1236",
        "D_ECOLI\ttrain\t",
        "'=1+1\ttrain\t",
    ]
    summary = read_json(tmp_path / "dataset")
    assert [summary[key] for key in ("sequences", "columns", "mapped", "labels")] == [5, 3, 3, 3]
    assert summary["taxids"] == {
        "from_table": 1,
        "from_header": 2,
        "from_species_code": 1,
        "none": 1,
        "merged": 1,
        "unknown": 1,
    }
    table = read_tsv(tmp_path / "table")[["key", "train", "negative", "unknown"]]
    assert table.to_numpy().tolist() == [[2, 3, 0, 2], [1224, 2, 1, 2], [1236, 2, 1, 2]]


@pytest.mark.parametrize(
    ("header", "has_database", "why"),
    [
        ("a OX=562", False, "there is no taxonomy"),
        ("A_ECOLI", True, "no sequence has a taxid.*speclist"),
        ("a OX=77", True, "none of the taxids"),
        ("a OX=562", True, "no taxon has 20 training sequences"),
    ],
)
def test_a_family_without_labels_goes_through_and_says_why(
    step, prepared, database, tmp_path, header, has_database, why
):
    prepared([header] * 3)
    step("label", database=database if has_database else "")
    found = Labels.load(tmp_path / "labels")
    assert found.states[found.row_class].shape == (3, 0)
    assert pd.Series([found.absent]).str.contains(why).all()
    assert read_json(tmp_path / "dataset")["labels_absent"] == found.absent


def test_a_label_table_adds_to_the_taxa_and_serves_a_matrix(step, prepared, database, tmp_path):
    prepared(["a OX=2", "b OX=1224", "c"])
    (tmp_path / "hosts.csv").write_text("id,host\nc,cow\na,pig\n")
    options = {"user_labels": "hosts.csv", "limits": '{"min_sequences": 1}'}
    step("label", database=database, **options)
    assert read_tsv(tmp_path / "table")["name"].tolist() == [
        "Bacteria",
        "Pseudomonadota",
        "cow",
        "pig",
    ]

    Rows(np.eye(3, dtype="u1"), "binary", list("xyz"), "genes.csv").save(tmp_path / "rows")
    (tmp_path / "names").write_text("id\na\nb\nc\n")
    step("label", **options)
    found = Labels.load(tmp_path / "labels")
    assert found.states[found.row_class].tolist() == [[NO, YES], [UNKNOWN, UNKNOWN], [YES, NO]]
    step("label")
    assert "no `labels:` table" in Labels.load(tmp_path / "labels").absent


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("user_taxids", "id,taxid\na,E. coli\n", "the taxid of 'a' is 'E. coli'"),
        ("user_taxids", "id,x,y\na,1,2\n", "which column holds the taxids"),
        ("speclist", "<html>Not found</html>\n", "speclist.txt"),
        ("database", "", "not a taxonomy database"),
    ],
)
def test_bad_taxid_sources(step, prepared, tmp_path, option, content, message):
    prepared(["a OX=2"])
    (tmp_path / "bad").write_text(content)
    error = step("label", status=2, **{option: "bad"})
    assert error.startswith("repae: error: bad: ") and message in error


def test_a_bad_taxdump_leaves_the_old_database_and_nothing_else(tmp_path):
    family_simulator.write_taxdump(family_simulator.simulate_family(10), tmp_path / "whole")
    (tmp_path / "cut").write_bytes((tmp_path / "whole").read_bytes()[:900])
    (tmp_path / "page").write_text("<html></html>")
    write_zip(tmp_path / "part", {"nodes.dmp": DUMP["nodes.dmp"]})
    write_zip(tmp_path / "nameless", DUMP | {"names.dmp": ""})
    database = tmp_path / "out" / "taxa.sqlite"
    database.parent.mkdir()
    database.write_text("old")
    for name, message in [
        ("cut", "truncated"),
        ("page", "not a taxdump"),
        ("part", "lacks merged.dmp, names.dmp"),
        ("nameless", "complete NCBI taxonomy"),
    ]:
        with pytest.raises(UserError, match=message):
            build_database(tmp_path / name, database)
        assert list(database.parent.iterdir()) == [database] and database.read_text() == "old"


def test_the_demo_inputs_run_through_the_rules(step, repae, tmp_path):
    files = {"alignment": "family.sto.gz", "speclist": "spec.txt", "taxdump": "taxdump.tar.gz"}
    step("demo_inputs", seed=0, **files)
    assert tarfile.is_tarfile("taxdump.tar.gz")
    step("build_taxonomy", taxdump="taxdump.tar.gz", database="shared/taxa.sqlite")
    assert [path.name for path in (tmp_path / "shared").iterdir()] == ["taxa.sqlite"]
    step("prepare", alignment="family.sto.gz")
    step("split", rows="rows", method="distinct", seed=0, split="split")
    step("label", database="shared/taxa.sqlite", speclist="spec.txt")

    family = family_simulator.simulate_family()
    np.testing.assert_array_equal(Rows.load(tmp_path / "rows").values, family.values)
    merged, unknown = family.listed_as
    truth = np.array([family.taxa[taxon].taxid for taxon in family.row_taxon])
    taxids = read_tsv(tmp_path / "sequences")["taxid"].fillna(unknown)
    np.testing.assert_array_equal(taxids, truth)
    counts = read_json(tmp_path / "dataset")["taxids"]
    assert counts["merged"] == (truth == merged).sum() > 0
    assert counts["unknown"] == (truth == unknown).sum() > 0
    assert len({label.task for label in Labels.load(tmp_path / "labels").labels} - {""}) == 4

    facts = json.loads(repae("inspect", "family.sto.gz", "--json")[1])
    assert [facts[key] for key in ("sequences", "columns", "raw_width")] == [1200, 24, 40]
    assert facts["distinct"] == len({row.tobytes() for row in family.values}) < 1200


def test_prepare_passes_on_its_settings(step, tmp_path):
    records = ["a MK\n", "#=GS b AC P69905.1\n#=GS b DE Globin OX=9606\nb MK-\nc MKV\n"]
    (tmp_path / "two.sto").write_text("".join(f"# STOCKHOLM 1.0\n{r}//\n" for r in records))
    step("prepare", alignment="two.sto", reading='{"record": 2, "max_gap_fraction": 0.1}')
    assert Rows.load(tmp_path / "rows").columns == ["1", "2"]
    assert (tmp_path / "names").read_text().splitlines()[1:] == ["b\t9606\t\tP69905", "c\t\t\t"]


def test_inspect_tells_tables_from_broken_alignments(repae, tmp_path):
    (tmp_path / "traits.csv").write_text("a,b\n0,1\n1,1\n")
    assert json.loads(repae("inspect", tmp_path / "traits.csv", "--json")[1])["rows"] == 2
    assert "rows" in repae("inspect", tmp_path / "traits.csv")[1]
    (tmp_path / "family.aln").write_text("CLUSTAL W\n\na MKV\n")
    status, _, error = repae("inspect", tmp_path / "family.aln")
    assert status == 2 and "Stockholm, FASTA, A2M or A3M" in error


@pytest.fixture(scope="module")
def real_taxonomy(real_data, tmp_path_factory):
    database = tmp_path_factory.mktemp("real") / "taxa.sqlite"
    build_database(real_data / "taxonomy/taxdump.tar.gz", database)
    return Taxonomy(database), read_speclist(real_data / "taxonomy/speclist.txt.gz")


# From an independent reader: rows, match columns, distinct as written; mapped, Bacteria, labels.
REAL = {
    "pfam/PF12464.8_full.sto.gz": (4388, 53, 4140, 4341, 3192, 51),
    "pfam/PF00684_full.fasta.gz": (17430, 66, 14022, 17422, 9005, 118),
    "formats/PF00684_full.ins.gz": (17430, 66, 14022, 17422, 9005, 118),
    "pfam/PF00397.fasta.gz": (39045, 31, 11114, 38986, 0, 77),
    "pfam/PF00595_mgap6.fasta.gz": (36690, 82, 15299, 36413, 1495, 40),
    "pfam/PF00014_mgap6.fasta.gz": (13600, 53, 8871, 13506, 38, 9),
    "pfam/PF18883.1_full.sto.gz": (811, 113, 800, 807, 803, 11),
    "pfam/PF00074.15_full.sto.gz": (847, 124, 733, 813, 0, 5),
    "formats/PF02953.fasta.gz": (11271, 64, 6573, 0),
    "formats/DHFR.a2m.gz": (3629, 171, 3492),
    "formats/hhpred_test.a3m.gz": (2544, 290, 2544),
}


@pytest.mark.parametrize("name", REAL)
def test_real_families(real_data, real_taxonomy, name):
    taxonomy, codes = real_taxonomy
    alignment, file = read_alignment(real_data / name), open_sequences(real_data / name)
    values, layout = alignment.rows.values, survey(file)
    written = {row.tobytes() for _, lines in batches(file) for row in marked_letters(lines, layout)}
    species = pd.Series(parse_headers(alignment.headers)["species"])
    placement = Placement.of(species_taxids(species, codes), taxonomy)
    bacteria = sum(2 in placement.lineages[at] for at in placement.row_lineage)
    labels = taxon_labels(placement, taxonomy, np.arange(len(values)), 5, 20).labels
    counts = (*values.shape, len(written), (placement.taxids > 0).sum(), bacteria, len(labels))
    assert counts[: len(REAL[name])] == REAL[name]

    split = split_rows(alignment.rows, "distinct", 0)
    train, test = ({row.tobytes() for row in values[split.rows(p)]} for p in ("train", "test"))
    assert not train & test
    assert len(split.rows("test")) == len(split.rows("validation")) == round(len(values) / 10)


@pytest.mark.parametrize(
    ("name", "rows", "width"),
    [("PF00684.23_seed", 1202, 104), ("fn3_interleaved", 106, 121), ("two_records", 105, 288)],
)
def test_real_seeds(real_data, name, rows, width):
    found = read_alignment(real_data / f"formats/{name}.sto.gz", record="1").rows
    assert (len(found.values), found.facts["raw_width"]) == (rows, width)


def test_a_real_taxdump_of_2013(real_data, tmp_path):
    build_database(real_data / "taxonomy/taxdump_2013.tar.gz", tmp_path / "taxa.sqlite")
    taxonomy = Taxonomy(tmp_path / "taxa.sqlite")
    assert taxonomy.lineages([1224]) == {1224: [1, 131567, 2, 1224]}
    assert taxonomy.names([1224]) == {1224: "Proteobacteria"}
