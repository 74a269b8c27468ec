"""--cache-sim against cachegrind and --call-graph against callgrind, on inputs that valgrind ends within a minute."""
from statistics import geometric_mean

import inputs
import whole
from measure import PROGRAMS, print_row, ratio

TITLE = "Models"

QUERY = ("WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 400000) "
         "SELECT printf('item-%d', n * 31 % 9973) AS item, count(*), sum(n) FROM numbers "
         "GROUP BY item ORDER BY 3 DESC, 1 LIMIT 5")

ROWS = {
    "model-gzip": lambda bench: ["gzip", "-nc", inputs.text(bench, 10)],
    "model-xz": lambda bench: ["xz", "-T1", "-c", inputs.text(bench, 1)],
    "model-python3": lambda bench: ["/usr/bin/python3", "-m", "tokenize", inputs.c_source(bench, 400)],
    "model-sqlite3": lambda bench: ["sqlite3", ":memory:", QUERY],
    "model-cc1": lambda bench: [*whole.cc1(bench)[:-3], inputs.c_source(bench, 20), "-o", "-"],
    "model-perl": lambda bench: ["perl", PROGRAMS / "words.pl", inputs.text(bench, 1)],
}

# optally's option, and valgrind's.
RIVALS = {
    "--cache-sim": ["--tool=cachegrind", "--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64",
                    "--LL=8388608,16,64", "--cachegrind-out-file=/dev/null"],
    "--call-graph": ["--tool=callgrind", "--callgrind-out-file=/dev/null"],
}


def measure(bench, name):
    """Prints the row; returns for each option its time against native, and its rival's against it."""
    command = ROWS[name](bench)
    figures = []
    for option, rival in RIVALS.items():
        native, counted = bench.compare(command, option)
        theirs = bench.once(["valgrind", *rival, *command]).seconds if bench.with_cachegrind else None
        figures += [counted.seconds / native.seconds, theirs and theirs / counted.seconds]
    print_row(name, f"{native.seconds:.2f} s", *map(ratio, figures))
    return figures


def run(bench, names):
    print_row("", "native", "--cache-sim", "vs cachegrind", "--call-graph", "vs callgrind")
    results = bench.each(names, lambda name: measure(bench, name))
    if len(results) > 1:
        columns = zip(*results.values())
        print_row("geometric mean", "", *(ratio(geometric_mean(column) if all(column) else None) for column in columns))
    print("  The columns 'vs' say how many times as fast optally is.")
