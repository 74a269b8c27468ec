"""Saves, reports and compares a profile of cc1, and one of ten different builds of cc1."""
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import whole
from measure import print_row, ratio

TITLE = "Profiles"
COPIES = 10

# The arguments of optally, given a profile. Saving has none: it is timed when the profile is made.
ROWS = {
    "save": None,
    "report": lambda profile: ["report", profile],
    "report-lines": lambda profile: ["report", profile, "--by", "line"],
    "html": lambda profile: ["report", profile, "--format", "html"],
    "annotate": lambda profile: ["annotate", profile, "--asm"],
    "diff": lambda profile: ["diff", profile, profile],
    "diff-lines": lambda profile: ["diff", profile, profile, "--by", "line"],
    "html": lambda profile: ["report", profile, "--format", "html"],
    "callgrind": lambda profile: ["report", profile, "--format", "callgrind"],
    "diff-html": lambda profile: ["diff", profile, profile, "--format", "html"],
}


def other_builds(program, folder):
    """Copies with build IDs of their own, so that a profile shares nothing between them."""
    notes = subprocess.check_output(["readelf", "-n", program], text=True)
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])
    image = Path(program).read_bytes()
    for index in range(COPIES):
        copy = folder / f"cc1-{index}"
        copy.write_bytes(image.replace(build_id, bytes([index] * len(build_id)), 1))
        copy.chmod(0o755)
        yield copy


def seconds_to_save(bench, commands, profile):
    """From the program's last act to optally's end."""
    ended = profile.with_suffix(".ended")
    script = " && ".join([*(shlex.join(map(str, command)) for command in commands), f": >{shlex.quote(str(ended))}"])
    bench.once([bench.optally, "count", "-q", "-o", profile, "sh", "-c", script])
    return time.time() - ended.stat().st_mtime


def run(bench, names):
    program, *arguments = whole.cc1(bench)
    with tempfile.TemporaryDirectory(dir=bench.cache) as folder:
        builds = [[copy, *arguments] for copy in other_builds(program, Path(folder))]
        small, large = Path(folder, "small.json"), Path(folder, "large.json")
        saving = [min(seconds_to_save(bench, builds[:1], small) for _ in range(bench.runs)),
                  seconds_to_save(bench, builds, large)]
        sizes = [profile.stat().st_size / 1e6 for profile in (small, large)]

        def fastest(arguments):
            return min(bench.once([bench.optally, *arguments]).seconds for _ in range(bench.runs))

        def measure(name):
            seconds = [fastest(ROWS[name](profile)) for profile in (small, large)] if ROWS[name] else saving
            print_row(name, *(f"{each:.2f} s" for each in seconds), ratio(seconds[1] / seconds[0]))

        print_row("", "cc1", f"{COPIES} builds", "growth")
        print_row("size", *(f"{size:.1f} MB" for size in sizes), ratio(sizes[1] / sizes[0]))
        bench.each(names, measure)
