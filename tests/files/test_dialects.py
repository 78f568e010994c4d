"""However a table was saved, every reader gives the clean file's result."""

import csv
import gzip
import io
import re
import zipfile

import pandas as pd
import pytest

from tests.files import samples
from tests.files.samples import content, noted, rows, upload
from tirp_core.files import read_event_log, read_forecast, read_intervals, read_names, read_patterns, read_raw
from tirp_core.files.tables.reading import read_table

READERS = {
    "intervals": (samples.INTERVALS, lambda file: content(read_intervals(file))),
    "raw": (samples.LONG, lambda file: content(read_raw(file))),
    "events": (samples.EVENTS, lambda file: content(read_raw(upload(samples.LONG), events=file))),
    "patterns": (samples.PATTERNS, lambda file: sorted(map(repr, read_patterns(file)))),
    "names": (samples.NAMES, read_names),
    "log": (
        samples.LOG.replace("NA,CRP,2024-03-01T11", "NA,CRP,2024-03-01T09"),
        lambda file: content(read_event_log(file, outcome="ICU")),
    ),
    "forecast": (
        samples.FORECAST,
        lambda file: read_forecast(file, read_intervals(upload(samples.INTERVALS))).to_csv(),
    ),
}


def saved(table, encoding="utf-8", **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(table)
    return text.getvalue().encode(encoding)


def respelled(table, pattern, replacement):
    return [[re.sub(pattern, replacement, cell) for cell in row] for row in table]


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("export/table.csv", data)
        archive.writestr("__MACOSX/export/._table.csv", b"\0\5")
    return buffer.getvalue()


def by_pandas(table, method):
    buffer = io.BytesIO()
    getattr(pd.DataFrame(table[1:], columns=table[0]), method)(buffer, index=False)
    return buffer.getvalue()


VARIANTS = {
    "semicolons": lambda table: saved(table, delimiter=";"),
    "tabs": lambda table: saved(table, delimiter="\t"),
    "bars": lambda table: saved(table, delimiter="|"),
    "spaces": lambda table: saved([[cell or " " for cell in row] for row in table], delimiter=" "),
    "padding": lambda table: "\n".join(", ".join(f'"{cell}"' for cell in row) for row in table).encode(),
    "decimal commas": lambda table: saved(respelled(table, r"^(\d+)\.(\d+)$", r"\1,\2"), delimiter=";"),
    "quoted decimal commas": lambda table: saved(respelled(table, r"^(\d+)\.(\d+)$", r"\1,\2")),
    "3.0": lambda table: saved([*table[:2], *respelled(table[2:], r"^([1-9]\d{0,3})$", r"\1.0")]),
    "3,0": lambda table: saved(respelled(table, r"^([1-9]\d{0,3})$", r"\1,0"), delimiter=";"),
    "exponents": lambda table: saved(respelled(table, r"^[1-9]\d{0,3}$", lambda n: f"{int(n[0]):.18e}")),
    "byte-order mark": lambda table: saved(table, "utf-8-sig"),
    "UTF-16": lambda table: saved(table, "utf-16", delimiter="\t"),
    "Windows-1252": lambda table: saved(table, "cp1252"),
    "separate accents": lambda table: saved(respelled(table, "é", "e\u0301")),
    "old Mac line ends": lambda table: saved(table, lineterminator="\r"),
    "header case and spaces": lambda table: saved([[f" {name.upper()} " for name in table[0]], *table[1:]]),
    "column order": lambda table: saved([row[::-1] for row in table]),
    "extra column": lambda table: saved([[*table[0], "Remarks"], *([*row, "ok"] for row in table[1:])]),
    "row numbers": lambda table: saved([[at or "", *row] for at, row in enumerate(table)]),
    "trailing separators": lambda table: saved([table[0], *([*row, ""] for row in table[1:])]),
    "titles": lambda table: saved([["Export of ward 7"], ["Date", "2024-05-01"], [], *table]),
    "empty rows": lambda table: saved([*table[:2], [], [""] * len(table[0]), ["  "], *table[2:], []]),
    "repeated header": lambda table: saved([*table[:2], table[0], *table[2:]]),
    "shuffled": lambda table: saved([table[0], *table[:0:-1]]),
    "duplicates": lambda table: saved([*table, *table[1:]]),
    "gzip": lambda table: gzip.compress(saved(table)),
    "zip": lambda table: zipped(saved(table)),
    "Excel": lambda table: by_pandas(table, "to_excel"),
    "Parquet": lambda table: by_pandas(table, "to_parquet"),
}


@pytest.mark.parametrize("reader", READERS)
def test_every_variant_gives_the_clean_result(reader):
    text, read = READERS[reader]
    table, clean = list(csv.reader(io.StringIO(text))), read(upload(text))
    # An activity can truly happen twice at one time.
    variants = VARIANTS.keys() - ({"duplicates"} if reader == "log" else set())
    assert [name for name in sorted(variants) if read(upload(VARIANTS[name](table))) != clean] == []


def test_the_clean_files_hold_what_they_say():
    cohort = read_intervals(upload(samples.INTERVALS))
    assert rows(cohort, "intervals") == [
        ("3", "1", 2, 10.5),
        ("3", "5", 4, 1400),
        ("007", "5", 1, float("inf")),
        ("1234567890123456788", "2", 0.1, 0.3),
        ("1234567890123456789", "5", 7, 7),
        ("NA", "1", 3.25, 9),
    ]
    assert cohort.entities["event_time"].dropna().to_dict() == {0: 1500}
    raw = read_raw(upload(samples.LONG))
    assert rows(raw, "measurements")[:3] == [
        ("3", "HR", 1709287200, 80.5),
        ("3", "Rhythm", "sinus", 1709377200),
        ("3", "Température", 1709377200, 37.25),
    ]


def test_typed_columns_read_like_text(tmp_path):
    frame = pd.DataFrame(
        {
            "SeriesID": [1234567890123456789, 1234567890123456788],
            "TimeStamp": pd.to_datetime(["2024-03-01 10:00", "2024-03-01 11:00"]),
            "Temp": pd.array([37.2, None], dtype="float32"),
            "Awake": [True, False],
        }
    )
    frame.to_parquet(tmp_path / "wide.parquet")
    clean = content(read_raw(upload(frame.to_csv())))
    assert ("1234567890123456789", "Temp", 1709287200, 37.2) in clean[2]
    for source in (frame, frame.set_index("SeriesID"), tmp_path / "wide.parquet"):
        assert content(read_raw(source)) == clean


def test_excel_cells_and_sheets(tmp_path):
    frame = pd.read_csv(upload(samples.LONG), keep_default_na=False, dtype=str, parse_dates=["TimeStamp"])
    frame["VarVal"] = [80.5, 37.25, "sinus", 1080, 71]
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["ward 7"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="Data", startrow=3, startcol=2, index=False)
    cohort = read_raw(tmp_path / "book.xlsx")
    assert content(cohort) == content(read_raw(upload(samples.LONG)))
    assert "sheets" in noted(cohort)


def values(cells, delimiter="\t"):
    table = [["SeriesID", "TimeStamp", "x"], *([1, at, cell] for at, cell in enumerate(cells))]
    return read_raw(upload(saved(table, delimiter=delimiter))).measurements["value"].tolist()


def test_thousands_marks_follow_the_rest_of_the_column():
    assert values(["1,234", "2.5", "1,234,567.5"]) == [1234, 2.5, 1234567.5]
    assert values(["1.234", "2,5", "1 234,5", "1,234"]) == [1234, 2.5, 1234.5, 1.234]
    assert values(["1.234", "2"]) == [1.234, 2]
    assert values(["1,234", "2"], ";") == [1.234, 2]
    with pytest.raises(ValueError, match="row 2, column x: '1,234' could have a decimal or a thousands"):
        values(["1,234", "2"])


def test_missing_values_are_not_states():
    assert values(["NA", "", "NaN", "#DIV/0!", "null", "inf", "4"]) == [4]


def test_names_that_look_alike_are_pointed_out():
    assert noted(read_raw(upload(samples.LONG.replace("NA,HR", "NA,hr"))))["lookalikes"] == 1


def test_the_missing_values_of_statistics_programs():
    assert values([".", ".a", "___", "4"]) == [4]


def test_a_lab_flag_is_not_part_of_the_number():
    assert values(["5.2 H", "3.1L", "7 (HH)", "8.5*", "9 high", "6 \u2191"]) == [5.2, 3.1, 7, 8.5, 9, 6]
    assert values(["5,2 H", "4,0"], ";") == [5.2, 4]


def test_a_stage_or_a_grade_stays_a_word():
    cohort = read_raw(upload("SeriesID,TimeStamp,x\n1,1,3a\n1,2,2+\n1,3,1-\n1,4,H\n"))
    assert cohort.measurements["text"].tolist() == ["3a", "2+", "1-", "H"]


def test_accounting_negatives():
    assert values(["(250)", "(1,234.5)", "12.5-", "3"]) == [-250, -1234.5, -12.5, 3]


@pytest.mark.parametrize(
    "name", ["SpO\u2082", "\u00b5g", "Temp \u00b0C", "\u041f\u0443\u043b\u044c\u0441", "\u2265"]
)
@pytest.mark.parametrize("count", [1, 4, 300])
def test_valid_utf8_is_utf8_whatever_encoding_is_stated(name, count):
    text = "SeriesID,VarID,TimeStamp,VarVal\n" + f"1,{name},1,80\n" * count
    for encoding in (None, "cp1251"):
        assert set(read_table(upload(text), encoding=encoding).frame["VarID"]) == {name}


@pytest.mark.parametrize(
    ("name", "encoding"), [("\u041f\u0443\u043b\u044c\u0441", "cp1251"), ("\u8108\u62cd", "shift_jis")]
)
def test_another_code_page_is_stated(name, encoding):
    data = f"SeriesID,TimeStamp,{name}\n1,1,80\n".encode(encoding)
    table = read_table(upload(data), encoding=encoding)
    assert (table.columns[-1], table.notices) == (name, [])
    with pytest.raises(ValueError, match="is not an encoding"):
        read_table(upload(data), encoding="cyrillic-ish")
