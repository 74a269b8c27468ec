"""How far cycles_estimate is from the cycles that `optally time` measures, on the samples."""
import json
import subprocess
from pathlib import Path

from measure import print_row, ratio

TITLE = "The estimate of cycles"

SAMPLES = Path(__file__).parents[2] / "samples"

# A function's sources, and its name.
ROWS = {
    "estimate-rows": (["matrix_walk.c"], "sum_by_rows"),
    "estimate-columns": (["matrix_walk.c"], "sum_by_columns"),
    "estimate-naive": (["matmul_naive.c", "matmul_main.c"], "multiply"),
    "estimate-vector": (["matmul_vector.c", "matmul_main.c"], "multiply"),
}


def measure(bench, name):
    files, function = ROWS[name]
    sources = [SAMPLES / file for file in files]
    program = bench.cached(sources[0].stem, b"".join(source.read_bytes() for source in sources),
                           lambda path: bench.once(["gcc", "-O2", "-g", *sources, "-o", path]))
    output = bench.cache / "estimate.json"

    def timed():
        bench.once([bench.optally, "time", "-f", function, "--format", "json", "-o", output, program])
        return json.loads(output.read_text())["regions"][0]["cycles"]["mean"]

    measured = min(timed() for _ in range(bench.runs))
    bench.once([bench.optally, "-q", "--cache-sim", "-f", function, "-o", output, program])
    report = json.loads(subprocess.check_output([bench.optally, "report", output, "--format", "json"]))
    estimate = report["totals"]["cycles_estimate"] / report["regions"][0]["calls"]
    print_row(name, f"{estimate / 1e6:.1f} M", f"{measured / 1e6:.1f} M", ratio(estimate / measured))


def run(bench, names):
    print_row("", "estimate", "measured", "ratio")
    bench.each(names, lambda name: measure(bench, name))
