"""From the config to the download jobs, and from an accession to its scores."""

import pytest
import yaml

from repae.config.schema import parse_config
from repae.data import family_simulator
from repae.data.rows import ALPHABET
from repae.errors import UserError
from repae.files import read_json, read_tsv
from tests.running import snakemake
from tests.services import stockholm


def parse(text):
    return parse_config(yaml.safe_load(text), "mine.yaml")


def test_ways_to_name_a_family_a_release_and_a_date():
    config = parse("""
        pfam: 32
        taxonomy: {taxdump: 2019-07-01, speclist: Latest}
        families: [pf00196.19, {accession: PF00072}, {name: s, accession: PF00072,
          alignment_type: seed}, {name: mine, alignment: a.sto}]
    """)
    assert [(family.name, family.accession) for family in config.families] == [
        ("PF00196", "PF00196.19"),
        ("PF00072", "PF00072"),
        ("s", "PF00072"),
        ("mine", None),
    ]
    assert config.named("families", "s").alignment_type == "seed"
    assert (config.pfam, config.taxonomy.taxdump) == ("32.0", "2019-07-01")
    assert config.taxonomy.speclist == "latest"
    assert parse("taxonomy: {taxdump: 2019-7}").taxonomy.taxdump == "2019-07-01"
    assert parse("pfam: Pfam37.1").pfam == "37.1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("families: [PF196]", r"families\[0\]: 'PF196' is not a Pfam accession"),
        ("families: [196]", "'196' is not a Pfam accession"),
        ("families: [mine.sto]", "alignment: FILE"),
        ("families: [{name: a, accession: 'PF00196; ls'}]", "not a Pfam accession"),
        ("families: [{acession: PF00196}]", "did you mean 'accession'"),
        ("families: [{name: a}]", "either `accession:`"),
        ("families: [{accession: PF00196, alignment: a.sto}]", "either `accession:`"),
        ("families: [{name: a, alignment: a.sto, alignment_type: seed}]", "what to download"),
        ("families: [PF00196, pf00196.19]", "used twice"),
        ("pfam: old", "not a Pfam release"),
        ("taxonomy: {taxdump: '2019-13-01'}", "taxonomy.taxdump: month must be"),
        ("taxonomy: {taxdump: 'http://127.0.0.1/dump'}", "a mirror goes under"),
        ("downloads: {urls: {ncbi: 127.0.0.1/pub}}", "give an http"),
        ("downloads: {urls: {ncbi: 'http://me:word@127.0.0.1'}}", "netrc"),
        ("cluster_identity: 80", "less than or equal to 1"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(UserError, match=message):
        parse(text)


def test_an_accession_goes_to_scores_beside_one_that_is_missing(services, tmp_path):
    family = family_simulator.simulate_family(rows=300, columns=8)
    accessions = [f"P{row:05}" for row in range(300)]
    truth = [family.taxa[taxon].taxid for taxon in family.row_taxon]
    rows = [
        (f"{accession}_9ZZZZ/1-8", accession, "".join(ALPHABET[value] for value in values))
        for accession, values in zip(accessions, family.values, strict=True)
    ]
    services.add_release("32.0", [stockholm(a, rows) for a in ("PF00072.24", "PF00196.19")])
    services.active = dict(zip(accessions[:200], truth, strict=False))
    services.archive = {f"UPI{r:010}": {f"{accessions[r]}.1": truth[r]} for r in range(200, 300)}
    family_simulator.write_taxdump(family, tmp_path / "dump")
    services.add_taxdump((tmp_path / "dump").read_bytes())
    services.files["/speclist.txt"] = b"9ZZZZ X       1: N=root\n"
    tiny = {"gammas": [0.001, 0.01, 0.1], "replicas": 2, "epochs": 2, "repeats": 1, "units": 8}
    config = {
        "device": "cpu",
        "pfam": 32.0,
        "downloads": {"cache": "the cache", "urls": services.urls},
        "families": ["pf00196.19", "PF09999"],
        "autoencoder": {"recipes": ["paper"], "paper": tiny, "baselines": [], "replicated": "knee"},
    }
    scores = [f"results/families/{name}/scores.tsv" for name in ("PF00196", "PF09999", "PF00072")]
    run = snakemake(tmp_path, config, *scores[:2], "--keep-going", check=False)
    assert run.returncode and "PF09999: Pfam 32.0 has no such family" in run.stdout
    assert len(services.asked("Pfam-A")) == 1

    folder = tmp_path / "results/families/PF00196"
    assert read_tsv(folder / "scores.tsv")["q"].notna().sum() >= 2, run.stdout
    assert read_tsv(folder / "sequences.tsv")["taxid"].tolist() == truth
    coverage = read_json(folder / "dataset.json")["taxids"]
    assert (coverage["from_uniprot"], coverage["from_uniparc"]) == (200, 100)
    records = [read_json(path) for path in tmp_path.glob("results/**/*.source.json")]
    assert len(records) == 4 and all(r["url"] and r["sha256"] and r["date"] for r in records)

    # Another family, another mirror and going offline leave the finished one alone.
    config["families"][1] = "PF00072"
    config["downloads"]["urls"]["pfam"] += "/mirror"
    config["taxonomy"] = {"online": False}
    planned = snakemake(tmp_path, config, scores[0], scores[2], "--dry-run").stdout
    assert "wildcards: name=PF00072" in planned
    assert "name=PF00196" not in planned and "download_taxdump" not in planned


def test_offline_a_local_family_needs_no_download(services, tmp_path):
    (tmp_path / "mine.sto").touch()
    config = {
        "taxonomy": {"online": False},
        "downloads": {"cache": "cache", "urls": services.urls},
        "families": [{"name": "mine", "alignment": "mine.sto"}],
        "split": "clusters",
        "cluster_identity": 0.7,
    }
    planned = snakemake(tmp_path, config, "results/families/mine/dataset.json", "-np").stdout
    assert "step label" in planned and "--identity 0.7" in planned
    assert "step download" not in planned and "step look_up" not in planned
