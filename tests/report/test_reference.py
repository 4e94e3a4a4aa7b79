"""Numbering columns by a reference sequence, on hand-worked alignments."""

import pytest

from repae.data.family_simulator import simulate_family, write_stockholm
from repae.data.reference import reference_numbering
from repae.data.sequence_files import open_sequences
from repae.files import read_tsv

STOCKHOLM = "# STOCKHOLM 1.0\nOTHER/1-5 MK..LEF\nsp|P1|ONE_ECOLI/11-16 MKwyL-F\n//\n"
A3M = ">OTHER\nMKLEF\n>sp|P1|ONE_ECOLI/11-16\nMKwyL-F\n"


@pytest.fixture
def number(repae, tmp_path):
    def run(text, reference):
        (tmp_path / "family").write_text(text)
        files = f"--alignment={tmp_path / 'family'}", f"--numbering={tmp_path / 'out.tsv'}"
        status, _, errors = repae("step", "number_reference", *files, f"--reference={reference}")
        if status:
            assert (status, errors.count("\n")) == (2, 1)
            return errors
        table = read_tsv(tmp_path / "out.tsv")
        return [f"{row.column}:{row.residue}{row.position}" for row in table.itertuples()]

    return run


@pytest.mark.parametrize("given", ["sp|P1|ONE_ECOLI/11-16", ">sp|P1|ONE_ECOLI ", "one_ecoli", "P1"])
def test_inserts_count_and_gaps_do_not(number, given):
    assert number(STOCKHOLM, given) == ["1:M11", "2:K12", "5:L15", "7:F16"]


def test_a3m_columns_are_counted_off(number):
    assert number(A3M, "P1") == ["1:M11", "2:K12", "3:L15", "5:F16"]
    assert number(A3M, "OTHER") == ["1:M1", "2:K2", "3:L3", "4:E4", "5:F5"]


@pytest.mark.parametrize(
    ("text", "given", "said"),
    [
        (A3M, "OTHRE", "did you mean 'OTHER'?"),
        (">a/1-3\nMKL\n>a/5-7\nMKF\n", "a", "fits 2 sequences; give one in full, such as 'a/1-3'"),
        (">a/1-5\nMKL\n>b\nMKF\n", "a", "has 3 residues, which does not fit its range"),
        (">a\n---\n>b\nMKF\n", "a", "is all gaps"),
    ],
)
def test_a_reference_that_cannot_number_is_refused(number, text, given, said):
    assert said in number(text, given)


def test_a_simulated_row_fills_its_range(tmp_path):
    write_stockholm(simulate_family(30), tmp_path / "family.sto")
    file = open_sequences(tmp_path / "family.sto")
    for name, text in list(file.rows()):
        residues = [letter.upper() for letter in text if letter.isalpha()]
        numbered = reference_numbering(file, name.split()[0])
        assert [residues[at - 1] for at in numbered.position] == numbered.residue.tolist()
