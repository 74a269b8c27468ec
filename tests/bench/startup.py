"""Programs that end at once, so that all of the time is start-up, translation and the report."""
from measure import print_row, ratio

TITLE = "Start-up"

ROWS = {
    "true": ["/bin/true"],
    "python3-pass": ["/usr/bin/python3", "-c", "pass"],
}


def milliseconds(seconds):
    return "-" if seconds is None else f"{seconds * 1000:.1f} ms"


def measure(bench, name):
    # Short rounds, so that a machine's slow spells hit all three alike.
    rounds = [(*bench.compare(ROWS[name], runs=3), bench.cachegrind_seconds(ROWS[name]))
              for _ in range(3 * bench.runs)]
    native, counted = (min((each[side] for each in rounds), key=lambda run: run.seconds) for side in (0, 1))
    cachegrind = min((each[2] for each in rounds if each[2]), default=None)
    print_row(name, milliseconds(native.seconds), milliseconds(counted.seconds), milliseconds(cachegrind),
              ratio(cachegrind and cachegrind / counted.seconds))


def run(bench, names):
    print_row("", "native", "optally", "cachegrind", "faster by")
    bench.each(names, lambda name: measure(bench, name))
