import numpy as np
import pandas as pd
import pytest

from repae.data.label_tables import combine, read_keyed, table_labels
from repae.data.labels import NO, UNKNOWN, YES
from repae.errors import UserError


def keyed(folder, text, ids):
    (folder / "labels.txt").write_text(text)
    return read_keyed(folder / "labels.txt", ids).fillna("-")


@pytest.mark.parametrize(
    "text",
    [
        "id,host\nA,cat\nB,dog\nC,NA\n",
        "A\tcat\nB\tdog\n",
        "A cat\nB  dog\n",
        "host;protein\ncat;A\ndog;B\n",
        ",id,host\n0,a,cat\n1,b,dog\n",
        "Hosts of our isolates\n\n#id\thost\n>A\tcat\n>B\tdog\n",
        "id,host\nA,cat\nB,dog\nA,cat\nB,\nZ,x\nZ,y\n",
    ],
)
def test_forms_of_one_table(tmp_path, text):
    frame = keyed(tmp_path, text, ["B", "A", "C", "B"])
    assert frame.to_numpy().tolist() == [["dog"], ["cat"], ["-"], ["dog"]]


def test_ids_match_their_shorter_names(tmp_path):
    text = "N_X\t1\nN_X/90-99\t2\nP12345\t3\nM_Y\t4\nQ9\t5\nsp|P7|K_Z\t6\niso1.1\t7\n"
    expected = {
        "N_X/12-80": "1",
        "N_X/90-99": "2",
        "sp|P12345|O_X/1-9": "3",
        "tr|P0|M_Y": "4",
        "Q9.2/5-8": "5",
        "K_Z/1-4": "6",
        "iso1.2": "-",
        "N_": "-",
    }
    assert keyed(tmp_path, text, list(expected))["V2"].tolist() == list(expected.values())


@pytest.mark.parametrize(
    ("text", "ids", "cause"),
    [
        ("id,host\nA,cat\nA,dog\n", ["A"], "'A' has both 'cat' and 'dog' in column 'host'"),
        ("id,host\nX,cat\n", ["A"], "no column holds any of the ids, such as 'A'"),
        ("id\nA\n", ["A"], "only ids"),
        (",host\n0,cat\n1,dog\n2,cow\n", ["1", "2", "3"], "numbers its rows from 0"),
    ],
)
def test_errors(tmp_path, text, ids, cause):
    with pytest.raises(UserError, match=cause):
        keyed(tmp_path, text, ids)


def test_labels_come_from_the_training_rows_and_ignore_case_and_spaces():
    hosts = ["Homo sapiens", "homo  Sapiens ", "Homo sapiens", "cow", None, "cow", "cow"]
    labels = table_labels(pd.DataFrame({"host": hosts, "same": "x"}), np.arange(5), 2)
    assert [(label.name, label.task) for label in labels.labels] == [("Homo sapiens", "host")]
    assert labels.states[labels.row_class, 0].tolist() == [YES, YES, YES, NO, UNKNOWN, NO, NO]
    assert "shared by 9" in table_labels(pd.DataFrame({"host": hosts}), np.arange(5), 9).absent


def test_a_column_called_taxonomy_does_not_pass_for_taxa():
    labels = table_labels(pd.DataFrame({"taxonomy": list("aabb")}), np.arange(4), 2)
    assert {label.source for label in labels.labels} == {"taxonomy (table)"}


@pytest.mark.parametrize("seed", range(5))
def test_combined_labels_match_a_row_by_row_count(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.choice([*"aaabbcd", None], (80, 3)), columns=[*"xyz"])
    train = random.permutation(80)[:50]
    labels = combine(*(table_labels(frame[list(part)], train, 8) for part in ("xy", "z")))
    expected = {
        (column, value): np.select(
            [frame[column].isna(), frame[column] == value], [UNKNOWN, YES], NO
        ).tolist()
        for column in frame
        for value, count in frame[column].iloc[train].value_counts().items()
        if count >= 8
    }
    states = labels.states[labels.row_class].T.tolist()
    assert dict(zip([(at.task, at.key) for at in labels.labels], states, strict=True)) == expected
