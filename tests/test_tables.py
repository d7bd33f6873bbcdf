"""Text in a column."""

import zipfile

import pandas as pd
import polars as pl
import pytest
from test_sources import read, sequences

import negvec
from negvec import Text

TEXTS = ["Hello, world.", None, 'He said "hi"; twice.']
EXPECTED = [["hello", "world"], ["he", "said", "hi", "twice"]]


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"Hello, world."\n2,\n3,"He said ""hi""; twice."\n',
        '\ufeffMy export\r\n\r\nID; Text \r\n1;Hello, world.\r\n;\r\n3;"He said hi; twice."',
        "text\tid\rHello, world.\t1\rHe said hi; twice.\t3\r",
        "text\nHello, world.\nHe said hi, twice.\n",
        '{"text": "Hello,\\u00a0world."}\n\n{"text": null}\r\n{"Text": "He said hi; twice."}',
        '{"id": 0}\n{"text": "Hello, world."}\n{"text": NaN}\n{"text": "He said hi; twice."}',
        'Text\nid,text\n1,"Hello, world."\n2,He said hi; twice.\n',
    ],
    ids=["csv", "spreadsheet", "tsv", "one column", "json", "json with gaps", "titled"],
)
def test_tables_as_people_save_them(tmp_path, content):
    (tmp_path / "table").write_bytes(content.encode())
    assert sequences(read(Text(tmp_path / "table", column="text"))) == EXPECTED


def test_each_table_in_an_archive_has_its_own_header(tmp_path):
    with zipfile.ZipFile(tmp_path / "tables.zip", "w") as archive:
        archive.writestr("a.csv", "id,text\n1,a b")
        archive.writestr("b.csv", "text,id\nc d,2")
    assert sequences(read(Text(tmp_path, column="text"))) == [["a", "b"], ["c", "d"]]
    with pytest.raises(negvec.InputError, match=r"a\.csv is a table"):
        read(tmp_path)


def test_parquet_whatever_its_names(tmp_path):
    pl.DataFrame({"id": [1, 2, 3], 'a "b"': TEXTS}).write_parquet(tmp_path / "it's [1].parquet")
    assert sequences(read(Text(tmp_path, column='a "b"'))) == EXPECTED
    with pytest.raises(negvec.InputError, match=r"no column 'text'.*'id'"):
        read(Text(tmp_path, column="text"))
    with pytest.raises(negvec.InputError, match="row 1: 1 is not text"):
        read(Text(tmp_path, column="id"))


@pytest.mark.parametrize("series", [pd.Series, pl.Series])
def test_columns_in_memory(series):
    assert sequences(read(series(TEXTS))) == EXPECTED
    assert sequences(read(series([["New York", "A."]]))) == [["New York", "A."]]


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("id,text\n1,a\n", None, "--column"),
        ("id,text\n1,a\n", "body", "id,text"),
        ("id,text\n1,a\n2,b,c\n", "text", "line 3: 3 fields"),
        ('id,text\n1,"a\n2,b\n', "text", "line 4: unexpected end"),
        ('{"text": "a"}\n{"text": \n', "text", "line 2"),
        ('{"id": 1}\n{"body": "b"}\n', "text", "has no column.*body"),
        ("id,a,text\n1,x,a\n2;x;b\n", "text", "line 3: 1 fields"),
    ],
)
def test_bad_tables_are_named(tmp_path, content, column, message):
    (tmp_path / "table.csv").write_text(content)
    with pytest.raises(negvec.InputError, match=message):
        read(Text(tmp_path / "table.csv", column=column))
