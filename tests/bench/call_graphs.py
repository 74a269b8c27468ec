"""--call-graph on the kinds of program that suit it least: dense calls into a library, and a long compilation."""
import inputs
from measure import PROGRAMS, megabytes, print_row, ratio

TITLE = "Call graphs of programs with dense calls"

ROWS = {
    "graph-jq": lambda bench: ["jq", "-c", "group_by(.name) | map({name: .[0].name, sum: (map(.tags | add) | add)})",
                               inputs.json_records(bench, 60_000)],
    "graph-g++": lambda bench: ["g++", "-std=c++17", "-O1", "-S", "-o-", PROGRAMS / "templates.cpp"],
}


def measure(bench, name):
    native, counted = bench.compare(ROWS[name](bench), "--call-graph")
    print_row(name, f"{native.seconds:.2f} s", ratio(counted.seconds / native.seconds), megabytes(counted.peak_mb))


def run(bench, names):
    print_row("", "native", "--call-graph", "own memory")
    bench.each(names, lambda name: measure(bench, name))
