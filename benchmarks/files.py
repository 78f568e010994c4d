"""How fast files are read and written. Each big file is read by a process of its own, imports included."""

import tempfile
import zipfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import command, python, real_data, report, timed
from tirp_core import files
from tirp_core.synthetic.demo import demo_folder

COPIES = 100


def read_in_process(name, reader, path, target=None):
    code = f"import sys; from tirp_core.files import {reader}; {reader}(sys.argv[1])"
    seconds, peak_mb = python("-c", code, path)
    report(f"{name}, whole process", seconds, target, peak_mb)


def write_large_intervals(sample, path):
    rows = pd.read_csv(sample).astype(int)
    shift = rows["SeriesID"].max()
    header, _, _ = files.csv_bytes(rows).partition(b"\n")
    with open(path, "wb") as file:
        file.write(header + b"\n")
        for copy in range(COPIES):
            file.write(
                files.csv_bytes(rows.assign(SeriesID=rows["SeriesID"] + copy * shift)).partition(b"\n")[2]
            )
    return len(rows) * COPIES


def write_stays(hospital, path):
    rows = pd.read_parquet(hospital)
    header, *lines = files.csv_bytes(rows.drop(columns="patient_id")).replace(b",", b"|").splitlines()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for stay, positions in rows.groupby("patient_id").indices.items():
            archive.writestr(f"{stay}.psv", b"\n".join([header, *(lines[at] for at in positions)]))


def main():
    data = real_data()
    sample, patterns = (data / "authors-sample" / name for name in ("sti_train.csv", "patterns.csv"))
    hospital, log = data / "physionet2019/hospital_A.parquet", data / "sepsis-cases/SEPSIS.xes.gz"
    report("Read the authors' 17,649 patterns", timed(lambda: files.read_patterns(patterns), 5))
    report("Read the authors' training intervals", timed(lambda: files.read_intervals(sample), 5))
    report("Read Sepsis Cases from XES", timed(lambda: files.read_event_log(log, outcome="Return ER"), 3))
    report(
        "Read Sepsis Cases from CSV",
        timed(lambda: files.read_event_log(log.with_name("sepsis.csv"), outcome="Return ER"), 3),
    )
    report("Read asl, KarmaLego's format", timed(lambda: files.read_intervals(data / "asl/asl.csv"), 3))
    report("Read TIRPClo's 1,310 patterns", timed(lambda: files.read_patterns(*data.glob("asl/tirpclo*")), 3))
    read_in_process("Read hospital A from Parquet", "read_raw", hospital)
    with tempfile.TemporaryDirectory() as folder:
        large, stays = Path(folder, "intervals.csv"), Path(folder, "stays.zip")
        workbook = Path(folder, "intervals.xlsx")
        pd.read_csv(sample).to_excel(workbook, index=False)
        report(
            "Read the authors' training intervals from Excel",
            timed(lambda: files.read_intervals(workbook), 3),
        )
        for name, raw in (("the demo", demo_folder() / "demo_raw.csv"), ("hospital A", hospital)):
            for verb, arguments in (("map", [raw]), ("abstract", ["--raw", raw, "--out", large])):
                seconds, peak_mb = command(verb, *arguments)
                report(f"`tirp {verb}`, {name}", seconds, peak_mb=peak_mb)
        rows = write_large_intervals(sample, large)
        read_in_process(f"Read {rows:,} intervals from CSV", "read_intervals", large, 2)
        write_stays(hospital, stays)
        read_in_process("Read hospital A from a zip of .psv files", "read_raw", stays)
        table = files.intervals_table(files.read_intervals(large))
        report(f"Write {len(table):,} intervals as CSV", timed(lambda: files.write_table(table, large)))


if __name__ == "__main__":
    main()
