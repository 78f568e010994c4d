"""Damaged files are read or refused with a `TirpError`; nothing else may come out."""

import contextlib
import gzip
import io
import random
import re

import pandas as pd
import pytest

from tests.files import samples
from tests.files.samples import upload
from tirp_core import files
from tirp_core.errors import TirpError

ROUNDS = 25
FRAGMENTS = [
    *(b'"', b",", b";", b"\n", b"\r", b"\t", b" ", b"\0", b"\xff", b"[", b"]", b"'", b"\\", b"-", b".", b"<"),
    *(b"", b"0", b"1", b"-1", b"999", b"1e308", b"9" * 40, b"1,234", b"NaN", b"inf", b"true", b"\xd9\xa3"),
    *(
        b"2024-03-01",
        b"0001-01-01",
        b"9999-12-31 23:59:59-12:00",
        b"13/01/24",
        b"1 Mar 24 25:00",
        b"\xc2\xb2",
    ),
    *(b"SeriesID", b"Class", b"KnownAt", b"StartTime", b"RemainingLife", b"MEDS_BIRTH", b"start"),
]
FOREIGN = """stay,patient,charttime,storetime,item,valuenum,died
1,7,2024-03-01 10:00,2024-03-01 12:00,HR,80,0
1,7,2024-03-01 11:00,2024-03-01 11:30,HR,81,1
2,7,2024-03-01 10:00,,Temp,37.5,0
"""
MEDS = """subject_id,time,code,numeric_value
1,,SEX//F,
1,1960-01-01,MEDS_BIRTH,
1,2024-03-01,HR,80
1,2024-03-02,MEDS_DEATH,
"""
STAY = "HR|Age|ICULOS|SepsisLabel\n80|60|1|0\nNaN|60|2|1\n"


def saved(method):
    getattr(pd.read_csv(upload(samples.LONG), keep_default_na=False), method)(
        buffer := io.BytesIO(), index=False
    )
    return buffer.getvalue()


def read_foreign(file):
    return files.describe_study(files.read_study([file], files.suggest_mapping([file])))


def read_mapped(file):
    return files.read_study([upload(FOREIGN)], files.StudyMapping.load(file))


PARSERS = {
    "intervals": lambda: (samples.INTERVALS, files.read_intervals),
    "raw": lambda: (samples.LONG, files.read_raw),
    "events": lambda: (samples.EVENTS, lambda file: files.read_raw(upload(samples.LONG), events=file)),
    "dropping": lambda: (samples.INTERVALS, lambda file: files.read_intervals(file, drop_bad_rows=True)),
    "patterns": lambda: (samples.PATTERNS, files.read_patterns),
    "names": lambda: (samples.NAMES, files.read_names),
    "forecast": lambda: (
        samples.FORECAST,
        lambda file: files.read_forecast(file, files.read_intervals(upload(samples.INTERVALS))),
    ),
    "log": lambda: (
        samples.LOG,
        lambda file: files.read_event_log(file, outcome="ICU", timezone="Asia/Tokyo"),
    ),
    "xes": lambda: (samples.XES, lambda file: files.read_event_log(file, outcome="ICU")),
    "karmalego": lambda: (samples.KARMALEGO, files.read_intervals),
    "tirpclo": lambda: (samples.TIRPCLO, files.read_patterns),
    "foreign": lambda: (FOREIGN, read_foreign),
    "meds": lambda: (MEDS, files.read_raw),
    "psv": lambda: (STAY, lambda file: files.read_raw(upload(file.read(), "p1.psv"))),
    "mapping": lambda: (files.suggest_mapping(upload(FOREIGN)).to_json(), read_mapped),
    "gzip": lambda: (gzip.compress(samples.LONG.encode(), mtime=0), files.read_raw),
    "parquet": lambda: (saved("to_parquet"), files.read_raw),
    "excel": lambda: (saved("to_excel"), files.read_raw),
}


def damaged(data, generator):
    for _ in range(generator.randint(1, 3)):
        pieces = re.split(generator.choice([rb"([,|\n])", rb"(\W)", rb"(\n)"]), data)
        at = generator.randrange(len(pieces))
        fragment = generator.choice(generator.choice([FRAGMENTS, FRAGMENTS, pieces]))
        pieces[at] = generator.choice([fragment, fragment, pieces[at] + fragment])
        data = b"".join(pieces[: at + 1] if generator.random() < 0.1 else pieces)
    return data


@pytest.mark.parametrize("parser", PARSERS)
def test_only_plain_errors_come_out(parser):
    clean, read = PARSERS[parser]()
    clean = clean.encode() if isinstance(clean, str) else clean
    assert len(read(upload(clean)))
    generator = random.Random(parser)
    for _ in range(ROUNDS):
        with contextlib.suppress(TirpError):
            read(upload(damaged(clean, generator)))
