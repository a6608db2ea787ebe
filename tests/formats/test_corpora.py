import csv

import pytest

from factmill.formats.corpora import read_tab_separated
from factmill.formats.paraphrases import read_paraphrases


def write_tsv(path, rows, quoting):
    with path.open("w", encoding="utf-8", newline="") as file:
        quote = None if quoting == csv.QUOTE_NONE else '"'
        csv.writer(file, delimiter="\t", quoting=quoting, quotechar=quote).writerows(rows)
    return path


@pytest.mark.parametrize("quoting", [csv.QUOTE_NONE, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_spreadsheets_quotes_are_not_text(tmp_path, quoting):
    row = ["1", "2", "Ada", "New_York", "born_in", '"Ada" left "New_York" ###END###']
    (record,) = read_tab_separated(write_tsv(tmp_path / "rows.tsv", [row], quoting))
    assert (record.text, record.triples) == ('"Ada" left "New York"', [("1", "born_in", "2")])
    path = write_tsv(tmp_path / "pairs.tsv", [["Born\xa0in", 'a "native" of']], quoting)
    assert list(read_paraphrases(path, {"born in"})) == [("born in", 'a "native" of')]
