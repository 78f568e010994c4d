"""Small files that would unpack to a great deal are refused before they do."""

import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.files import samples
from tests.files.samples import upload
from tirp_core import limits
from tirp_core.errors import LimitError, TirpError
from tirp_core.files import read_event_log, read_intervals

MEGABYTE = bytes(1024**2)
READ_UNDER_CAP = """
import resource, sys
from tirp_core.errors import LimitError
from tirp_core.files import read_raw
pages = int(open("/proc/self/statm").read().split()[0])
cap = pages * resource.getpagesize() + 1536 * 1024**2
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    try:
        read_raw(path)
    except LimitError:
        print(path)
"""


def gzip_bomb(path):
    path.write_bytes(gzip.compress(MEGABYTE) * 8000)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", MEGABYTE * 70)


def far_off_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path)


def repeated_text(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("xl/workbook.xml", "<workbook/>")
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 30_000}</t></si></sst>")
        archive.writestr("xl/worksheets/sheet1.xml", '<row><c t="s"><v>0</v></c></row>' * 200_000)


def parquet_run(path):
    part = pa.table({"SeriesID": np.zeros(1_000_000, np.int8)})
    with pq.ParquetWriter(path, part.schema) as writer:
        for _ in range(20):
            writer.write_table(part)


def blank_lines(path):
    path.write_text("SeriesID,TimeStamp," + ",".join(f"v{at}" for at in range(5000)) + "\n" * 1_000_000)


def sparse_log(path):
    events = "".join(f'<event><int key="k{at}" value="1"/></event>' for at in range(30_000))
    path.write_text(f"<log><trace>{events}</trace></log>")


def huge_file(path):
    with open(path, "wb") as file:
        file.truncate(limits.FILE_BYTES + 1)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_bombs_are_refused_under_a_memory_cap(tmp_path):
    bombs = (
        gzip_bomb,
        zip_bomb,
        far_off_cell,
        repeated_text,
        parquet_run,
        blank_lines,
        sparse_log,
        huge_file,
    )
    paths = [tmp_path / bomb.__name__ for bomb in bombs]
    for bomb, path in zip(bombs, paths, strict=True):
        bomb(path)
    run = subprocess.run([sys.executable, "-c", READ_UNDER_CAP, *paths], capture_output=True, text=True)
    assert run.stdout.split() == list(map(str, paths)), run.stderr


def test_an_upload_past_the_size_limit(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    with pytest.raises(LimitError, match="larger than the limit"):
        read_intervals(upload(samples.INTERVALS))


def test_the_unpacked_limit_holds_for_ordinary_files_too(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100)
    with pytest.raises(LimitError, match="unpacks to more than"):
        read_intervals(io.BytesIO(gzip.compress(samples.INTERVALS.encode())))


def test_xml_entities_are_refused():
    text = samples.XES.replace("<log", '<!DOCTYPE log [<!ENTITY a "Triage">]><log').replace("Lab", "&a;")
    with pytest.raises(TirpError, match="may declare no XML entities"):
        read_event_log(upload(text), outcome="ICU")
