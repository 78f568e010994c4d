"""Workbooks, folders, zips, other programs' files and large files, as tables."""

import datetime
import gzip
import io
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from tests.files.samples import content, rows, upload
from tirp_core.errors import LimitError, TirpError
from tirp_core.files import BadRowsError, read_raw
from tirp_core.files.tables import sources
from tirp_core.files.tables.reading import read_table, read_tables
from tirp_core.files.tables.reshaping import loaded

RAW = "SeriesID,TimeStamp,HR\n1,1,80\n2,1,90\n"
OPEN_DOCUMENT = """<?xml version="1.0"?>
<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0">
<office:body><office:spreadsheet><table:table table:name="Events">{}</table:table>
</office:spreadsheet></office:body></office:document-content>"""


def cells(table):
    return table.frame.astype("str").to_numpy().tolist()


def zipped(members, name="all.zip"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)
    return upload(buffer.getvalue(), name)


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, lines in sheets.items():
        sheet = book.create_sheet(title)
        for row in lines:
            sheet.append(row)
    if change:
        change(book)
    book.save(buffer := io.BytesIO())
    return upload(buffer.getvalue(), "book.xlsx")


def open_document(*rows):
    def cell(content):
        if isinstance(content, int):
            return f'<table:table-cell office:value-type="float" office:value="{content}"/>'
        if content.startswith("<"):
            return content
        return f'<table:table-cell office:value-type="string"><text:p>{content}</text:p></table:table-cell>'

    xml = "".join(
        row if isinstance(row, str) else f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in rows
    )
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": OPEN_DOCUMENT.format(xml),
    }
    return zipped(members, "book.ods")


def test_every_sheet_is_a_table_and_those_left_out_are_named():
    def hide(book):
        book["Lists"].sheet_state = "hidden"

    sheets = {"About": [["Audit"], ["Ward 7"]], "Empty": [], "Lists": [["a", "b"], [1, 2]]}
    sheets |= {"Vitals": [["id", "t", "HR"], [1, 2, 80]], "Outcomes": [["id", "died"], [1, "no"]]}
    vitals, outcomes = read_tables([workbook(hide, **sheets)])
    assert (vitals.name, cells(vitals)) == ("book.xlsx [Vitals]", [["1", "2", "80"]])
    assert (outcomes.name, cells(outcomes)) == ("book.xlsx [Outcomes]", [["1", "no"]])
    said = " ".join(map(str, vitals.notices))
    assert "About" in said and "Lists" in said


def test_a_sheets_clock_times_and_durations_are_elapsed_times():
    times = [datetime.timedelta(hours=0.5), datetime.timedelta(hours=26)]
    book = workbook(a=[["SeriesID", "TimeStamp", "HR"], *([1, time, 80] for time in times)])
    assert read_raw(book).measurements["time"].tolist() == [0.5, 26]


@pytest.mark.parametrize("column", range(3))
def test_a_formula_without_a_value_is_a_bad_row_in_any_column(column):
    row = [1, 2, 81]
    row[column] = "=1+1"
    with pytest.raises(BadRowsError, match="row 3"):
        read_raw(workbook(a=[["SeriesID", "TimeStamp", "HR"], [1, 1, 80], row, [1, 3, 82]]))


def test_numbers_typed_as_text_follow_the_sheets_decimal_comma_and_stored_ones_do_not():
    lines = [["SeriesID", "TimeStamp", "CK", "Temp"], [1, 1, "1.200", "37,25"], [1, 2, 80, 1.234]]
    assert read_raw(workbook(a=lines)).measurements["value"].tolist() == [1200, 80, 37.25, 1.234]


def test_a_merged_id_holds_for_each_of_its_rows():
    rows = [["Ward 7"], ["SeriesID", "TimeStamp", "HR"], [1, 1, 80], [None, 2, 81], [2, 1, 70]]

    def merge(book):
        book["a"].merge_cells("A1:C1")
        book["a"].merge_cells("A3:A4")

    assert cells(read_table(workbook(merge, a=rows))) == [
        ["1", "1", "80"],
        ["1", "2", "81"],
        ["2", "1", "70"],
    ]


def test_open_document_with_merged_and_failed_cells():
    merged = '<table:table-cell office:value-type="float" office:value="3" table:number-rows-spanned="2"/>'
    failed = (
        '<table:table-cell table:formula="of:=#REF!" office:value-type="string" office:string-value="" '
        'calcext:value-type="error"><text:p>#REF!</text:p></table:table-cell>'
    )
    padding = '<table:table-row table:number-rows-repeated="1048000"><table:table-cell/></table:table-row>'
    rows = [["SeriesID", "EventTime"], [1, merged], [2, "<table:covered-table-cell/>"], [3, failed], padding]
    assert cells(read_table(open_document(*rows))) == [["1", "3"], ["2", "3"], ["3", "#REF!"]]


def test_open_document_that_repeats_a_cell_without_end():
    cell = (
        '<table:table-cell office:value-type="float" office:value="1" table:number-columns-repeated="9000"/>'
    )
    with pytest.raises(LimitError):
        read_table(
            open_document(f'<table:table-row table:number-rows-repeated="99999">{cell}</table:table-row>')
        )


@pytest.mark.parametrize("kind", ["dta", "sav", "xport"])
def test_the_files_of_statistics_programs(kind, tmp_path):
    times = pd.to_datetime(["2024-03-01 10:00", "2024-03-01 11:30"])
    frame = pd.DataFrame({"SeriesID": [1.0, 2.0], "TimeStamp": times, "HR": [80.5, None]})
    getattr(pyreadstat, f"write_{kind}")(frame, str(tmp_path / "raw"))
    assert content(read_raw(tmp_path / "raw")) == content(read_raw(frame))


@pytest.mark.parametrize("name", ["synthetic.xls", "synthetic.sas7bdat"])
def test_old_excel_and_sas_files(name):
    """Written by xlwt and ReadStat. The workbook has a title, a merged ID and a hidden sheet."""
    clean = (
        "SeriesID,TimeStamp,HR,Rhythm\n1,2024-03-01 10:00,80.5,sinus\n"
        "1,2024-03-02 00:00,,irrégulier\n2,2024-03-01 11:30,70,sinus\n"
    )
    assert content(read_raw(Path(__file__).parent / "data" / name)) == content(read_raw(upload(clean)))


def test_value_labels_name_states_but_leave_flags_and_scales_numbers(tmp_path):
    frame = pd.DataFrame({"ward": [1, 2], "died": [0, 1], "pain": [0, 4]})
    labels = {
        "ward": {1: "medical", 2: "surgical"},
        "died": {0: "control", 1: "case"},
        "pain": {0: "no", 10: "worst"},
    }
    pyreadstat.write_sav(frame, str(tmp_path / "a.sav"), variable_value_labels=labels)
    assert read_table(tmp_path / "a.sav").frame.to_numpy().tolist() == [["medical", 0, 0], ["surgical", 1, 4]]


@pytest.mark.parametrize("name", ["PAR1", "PAR1 (kPa)"])
def test_a_header_that_begins_like_a_parquet_file(name):
    assert read_table(upload(f"{name},SeriesID\n2.5,1\n")).columns == [name, "SeriesID"]


def test_frames_get_names_of_their_own():
    frame = pd.read_csv(upload(RAW))
    first, second = read_tables([frame, pa.table(frame)])
    assert first.name != second.name and cells(first) == cells(second)


def test_every_member_of_a_zip_is_read_or_named():
    members = {"a.csv": RAW, "b.tsv.gz": gzip.compress(b"seriesid\tHR\tTimeStamp\n3\t70\t1\n")}
    members |= {"events.csv": "SeriesID,EventTime\n1,5\n", "README.txt": "About, this", "scan.pdf": "%PDF"}
    members |= {"empty.csv": "", ".old/a.csv": RAW}
    raw, events = read_tables([zipped(members)])
    assert (cells(raw)[-1], events.name) == (["3", "1", "70"], "events.csv")
    assert [str(notice) for notice in raw.notices] == [
        "Files in all.zip that are not tables, left out: .old/a.csv, README.txt, empty.csv, scan.pdf."
    ]


@pytest.mark.parametrize("count", [3, 30])
def test_one_file_an_entity(count):
    members = {
        f"p{n}_vitals.csv": f'TimeStamp,Note\r\n1,"a\r\nb"\r\n\r\n2,n{n}' for n in range(10, 10 + count)
    }
    (table,) = read_tables([zipped(members)])
    assert table.roles == {"File": "id", "TimeStamp": "time", "Note": "measurement"}
    assert [row for row in cells(table) if row[1] == "2"] == [
        [f"p{n}_vitals", "2", f"n{n}"] for n in range(10, 10 + count)
    ]


@pytest.mark.parametrize("spelling", ["p{}_vitals", "p{}_vitals.csv", "p{}", "{}"])
def test_files_are_named_as_the_outcomes_name_them(spelling):
    members = {f"p{n}_vitals.csv": "TimeStamp,HR\n1,80\n" for n in (101, 102)}
    table, _ = read_tables([zipped(members), upload(f"SeriesID,EventTime\n{spelling.format(101)},5\n")])
    assert table.frame["File"].tolist() == [spelling.format(101), spelling.format(102)]


def test_a_folder_for_each_entity():
    (table,) = read_tables([zipped({f"{n}/vitals.csv": "TimeStamp,HR\n1,80\n" for n in (7, 8)})])
    assert table.frame["File"].tolist() == ["7", "8"]


@pytest.mark.parametrize(
    "text", ["patient,TimeStamp,HR\n{0},1,80\n", "who,TimeStamp,HR\n{0},1,80\n1{0},1,70\n"]
)
def test_shards_with_ids_of_their_own_are_not_taken_for_entities(text):
    (table,) = read_tables([zipped({f"{n}.csv": text.format(n) for n in (1, 2)})])
    assert not table.roles


def test_partitions_are_columns(tmp_path):
    frame = pd.DataFrame({"HR": [80, 70, 60], "ward": ["a/b", "c", None], "year": [2024, 2025, 2025]})
    frame.to_parquet(tmp_path, partition_cols=["ward", "year"])
    found = read_table(tmp_path).frame[["HR", "ward", "year"]].astype("str")
    assert sorted(found.to_numpy().tolist()) == [
        ["60", "", "2025"],
        ["70", "c", "2025"],
        ["80", "a/b", "2024"],
    ]


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet", "folder"])
def test_a_large_file_is_read_in_blocks_with_the_same_result(suffix, tmp_path, monkeypatch):
    frame = pd.DataFrame({"SeriesID": range(3000), "Note": 'a "b"\nc', "HR": [f"{n}.5" for n in range(3000)]})
    path = tmp_path / f"raw.{suffix}"
    if suffix == "folder":
        path.mkdir()
        frame[:2900].to_csv(path / "a.csv", index=False)
        frame[2900:].to_csv(path / "b.csv", index=False)
    else:
        (frame.to_parquet if suffix == "parquet" else frame.to_csv)(path, index=False)
    whole = read_table(path)
    monkeypatch.setattr(sources, "LARGE_BYTES", 10_000)
    monkeypatch.setattr(sources, "_CHUNK", 1000)
    monkeypatch.setattr("tirp_core.files.tables.parquet._FIRST_ROWS", 100)
    (large,) = read_tables([path])
    assert len(large) < 300
    scanned = loaded(large, ["SeriesID", "HR"])
    assert cells(scanned) == whole.frame[["SeriesID", "HR"]].astype("str").to_numpy().tolist()
    assert scanned.frame.index.equals(whole.frame.index)


def test_a_large_files_bad_rows_keep_their_numbers(tmp_path, monkeypatch):
    lines = ["Export", "SeriesID,TimeStamp,HR", *(f"1,{n},80" for n in range(2000)), "", "1,2", "1,x,80"]
    (tmp_path / "raw.csv").write_text("\n".join(lines) + "\n")
    monkeypatch.setattr(sources, "LARGE_BYTES", 10_000)
    monkeypatch.setattr(sources, "_CHUNK", 1000)
    with pytest.raises(BadRowsError) as error:
        read_raw(tmp_path / "raw.csv")
    assert error.value.rows["row"].tolist() == [2004, 2005]


def test_one_table_is_not_chosen_among_several_in_silence():
    with pytest.raises(TirpError, match=r"different tables: a\.csv, b\.csv"):
        read_table(zipped({"a.csv": "x,y\n1,2\n", "b.csv": "z,y\n1,2\n"}))


def test_one_file_an_entity_given_one_by_one():
    first, second = (upload("Hours,HR\n1,80\n", f"{name}.csv") for name in ("a", "b"))
    (table,) = read_tables([first, second])
    assert (table.frame["File"].tolist(), table.implies) == (["a", "b"], {"time_unit": "hour"})
    (alone,) = read_tables([first])
    assert (alone.frame["File"].tolist(), alone.roles) == (["a"], {})


def test_one_file_an_entity_where_some_lack_a_variable_or_are_long():
    wide = {"a.csv": "Hours,HR\n1,80\n", "b.csv": "Hours,HR,RR\n1,70,12\n", "c.csv": "Hours,HR\n1,60\n"}
    long = {"a.csv": "1,HR,80", "b.csv": "1,HR,70\n1,RR,12", "c.csv": "1,HR,60"}
    long = {name: f"Hours,VarID,VarVal\n{text}\n" for name, text in long.items()}
    expected = [("a", "HR", 1, 80), ("b", "HR", 1, 70), ("b", "RR", 1, 12), ("c", "HR", 1, 60)]
    assert [rows(read_raw(zipped(members)), "measurements") for members in (wide, long)] == [expected] * 2


def test_each_file_of_a_zip_keeps_its_decimal_mark():
    members = {"a.csv": "SeriesID;TimeStamp;x\n1;1;1,5\n1;2;1.200\n"}
    members |= {"b.csv": "SeriesID,TimeStamp,x\n2,1,2.5\n2,2,1.200\n"}
    assert read_raw(zipped(members)).measurements["value"].tolist() == [1.5, 1200, 2.5, 1.2]


def test_a_library_that_fails_to_load_is_not_blamed_on_the_file():
    with pytest.raises(ImportError), sources.refusing_damage("ward.xlsx", "a workbook"):
        raise ImportError("python_calamine")
