"""`python -m tirp_core.synthetic FOLDER` writes the demo's files."""

import argparse
from pathlib import Path

from tirp_core.files import write_table
from tirp_core.synthetic.hospital import hospital_tables
from tirp_core.synthetic.stays import demo_tables

parser = argparse.ArgumentParser("python -m tirp_core.synthetic", description="Write the synthetic demo.")
parser.add_argument("folder", type=Path)
parser.add_argument("--hospital", action="store_true", help="write it as a hospital's linked tables")
arguments = parser.parse_args()
arguments.folder.mkdir(parents=True, exist_ok=True)
for name, table in (hospital_tables() if arguments.hospital else demo_tables()).items():
    write_table(table, arguments.folder / name)
