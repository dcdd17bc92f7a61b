"""Reads the counters of data/counters.tsv anew, on a GPU of sm_90. It needs nvcc and ncu."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np

DATA = Path(__file__).parent / "data"
METRICS = [f"{name}_{kind}.sum" for name in (
    "l1tex__t_requests_pipe_lsu_mem_global_op", "l1tex__t_sectors_pipe_lsu_mem_global_op",
    "smsp__inst_executed_op_shared", "l1tex__data_pipe_lsu_wavefronts_mem_shared_op")
    for kind in ("ld", "st")]


def launch_all(rows, text):
    sys.path.append(str(DATA.parents[1] / "ptx"))
    from record_sweep import Gpu
    gpu = Gpu()
    for name, *fields in rows:
        pattern = fields[len(METRICS):]
        second = np.array(pattern[0].split(), "i4") if pattern else np.zeros(8192, "f4")
        gpu.run(text, name, *((1, 32) if pattern else (2, 64)), [np.zeros(8192, "f4"), second])


def main():
    lines = (DATA / "counters.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines if line[0] != "#"]
    if len(sys.argv) > 1:
        launch_all(rows, Path(sys.argv[1]).read_text())
        return
    subprocess.run(["nvcc", "-arch=sm_90", "-ptx", DATA / "counters.cu"], check=True)
    table = subprocess.check_output(
        ["ncu", "--csv", "--page", "raw", "--clock-control", "none", "--metrics", ",".join(METRICS),
         sys.executable, __file__, "counters.ptx"], text=True)
    Path("counters.ptx").unlink()
    # The first row has the units.
    _, *launches = csv.DictReader(line for line in table.splitlines() if line.startswith('"'))
    for row, counted in zip(rows, launches, strict=True):
        row[1:1 + len(METRICS)] = [counted[metric].replace(",", "") for metric in METRICS]
    kept = [line for line in lines if line[0] == "#"] + ["\t".join(row) for row in rows]
    (DATA / "counters.tsv").write_text("\n".join(kept) + "\n")


if __name__ == "__main__":
    main()
