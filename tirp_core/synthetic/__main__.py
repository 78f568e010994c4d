"""`python -m tirp_core.synthetic FOLDER` writes the demo's files."""

import argparse
from pathlib import Path

from tirp_core.files import write_table
from tirp_core.synthetic.stays import demo_tables

parser = argparse.ArgumentParser("python -m tirp_core.synthetic", description="Write the synthetic demo.")
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder
folder.mkdir(parents=True, exist_ok=True)
for name, table in demo_tables().items():
    write_table(table, folder / name)
