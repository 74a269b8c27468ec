"""What `optally time` measures for a million calls whose latency is known: 3 cycles an imul."""
import json
import tempfile
from pathlib import Path

from measure import PROGRAMS, Failure, print_row

TITLE = "Timing a million calls"

# The chain's length, and how many cycles the mean may be off.
ROWS = {"imul-200": (200, 60), "imul-19": (19, 20)}
CYCLES_PER_IMUL = 3


def measure(bench, name):
    length, tolerance = ROWS[name]
    source = PROGRAMS / "chain.c"
    program = bench.cached(name, source.read_bytes(),
                           lambda path: bench.once(["gcc", "-O2", f"-DLENGTH={length}", source, "-o", path]))
    results = []
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        for _ in range(bench.runs):
            run = bench.once([bench.optally, "time", "-f", "chain", "--format", "json", "-o", report, program])
            results.append((run.seconds, json.loads(report.read_text())))
    seconds, result = min(results, key=lambda each: each[0])
    region, expected = result["regions"][0], length * CYCLES_PER_IMUL
    cycles = region["cycles"]
    print_row(name, expected, f"{cycles['mean']:.1f}", f"{cycles['median']:.1f}",
              f"{region['uncertainty_cycles']:.1f}", f"{result['clock']['probe_cycles']:.1f}", f"{seconds:.2f} s")
    if abs(cycles["mean"] - expected) > tolerance:
        raise Failure(f"the mean is more than {tolerance} cycles off")


def run(bench, names):
    print_row("cycles", "expected", "mean", "median", "uncertainty", "probe cost", "whole run")
    bench.each(names, lambda name: measure(bench, name))
