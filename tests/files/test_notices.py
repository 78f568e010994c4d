"""What a reader assumes or leaves unused, it says."""

import warnings
import zipfile
from dataclasses import replace

import pytest

from tests.files.samples import noted, upload
from tirp_core.errors import TirpError
from tirp_core.files import read_raw, read_study, suggest_mapping

LONG = "SeriesID,VarID,TimeStamp,VarVal\n1,{0},1,70\n1,{0},2,80\n"


@pytest.mark.parametrize(
    ("name", "code_page"), [("Tętno", "cp1250"), ("Пульс", "cp1251"), ("דופק", "cp1255")]
)
def test_only_text_that_is_not_unicode_gets_an_encoding_notice(name, code_page):
    text = LONG.format(name)
    assert "encoding" in noted(read_raw(upload(text.encode(code_page))))
    for encoding in ("utf-8", "utf-16"):
        assert "encoding" not in noted(read_raw(upload(text.encode(encoding))))
    assert "encoding" not in noted(read_raw(upload(LONG.format("HR"))))


def test_a_names_file_that_is_not_unicode_gets_the_notice_too():
    names = upload("SymbolID,Variable,State\n1,Пульс,высокий\n".encode("cp1251"))
    assert "encoding" in noted(read_raw(upload(LONG.format("HR")), names=names))


def test_a_names_file_without_its_variable_column_is_told_so():
    with pytest.raises(TirpError, match="has no column Variable"):
        read_raw(upload(LONG.format("HR")), names=upload("SymbolID,State\n1,high\n"))


@pytest.mark.parametrize("column", ["EventTime", "Class"])
def test_an_outcome_table_without_rows_is_refused(column):
    with pytest.raises(TirpError, match="has a header but no outcomes"):
        read_raw(upload(LONG.format("HR")), events=upload(f"SeriesID,{column}\n"))


def test_a_line_of_spaces_in_a_stay_is_skipped(tmp_path):
    (tmp_path / "p1.psv").write_text("HR|ICULOS|SepsisLabel\n70|1|0\n  \n80|2|0\n")
    assert read_raw(tmp_path / "p1.psv").measurements["value"].tolist() == [70, 80]


def test_shards_keep_their_notices(tmp_path):
    with zipfile.ZipFile(tmp_path / "shards.zip", "w") as archive:
        archive.writestr("a.csv", LONG.format("HR"))
        archive.writestr("b.csv", LONG.format("Température").encode("cp1252"))
    assert "encoding" in noted(read_raw(tmp_path / "shards.zip"))


def test_a_delay_without_a_flag_column_is_noted():
    text = LONG.format("HR")
    mapping = suggest_mapping(upload(text))
    assert "unused_delay" not in noted(read_study(upload(text), mapping))
    assert "unused_delay" in noted(read_study(upload(text), replace(mapping, event_delay=6)))


def test_time_columns_that_share_no_row_are_guessed_without_a_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        mapping = suggest_mapping(upload("patient,hour,day,hr\n1,1,,70\n1,2,,80\n1,,3,90\n1,,4,60\n"))
    assert mapping.tables[0].roles["hour"] == "time"
