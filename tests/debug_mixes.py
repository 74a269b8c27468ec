"""usage: debug_mixes.py OPTALLY ENGINE SEEDS PROGRAM

Takes a program to its end by seeded random commands, and checks that every instruction has been
counted as often as `optally count` counts it, and that the stops add up.
"""
import json
import random
import re
import subprocess
import sys
import tempfile

COMMANDS = 40
STOP = re.compile(r"\[([\d,]+) instructions? since the last stop, ([\d,]+) in all\]")
OPTALLY, ENGINE, SEEDS, PROGRAM = sys.argv[1:]


def run(*arguments):
    return subprocess.run([OPTALLY, *arguments], stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, errors="replace")


def counts(profile):
    report = json.loads(run("report", profile, "--format", "json", "--by", "address").stdout)
    return report["totals"], report["rows"]


def random_command(rng, rows):
    row = rng.choice(rows)
    return rng.choice([
        "stepi", "nexti", "step", "next", "finish", "until", "continue", "backtrace", "up",
        f"stepi {rng.randint(2, 40)}", f"stepi {rng.randint(1, len(rows))}", "nexti 3",
        f"break *{row['address']}", f"tbreak *{row['address']}", f"advance *{row['address']}",
        f"break *{row['address']} if $rax % 2", f"ignore $bpnum {rng.randint(1, 9)}",
        rng.choice(["tcatch mnemonic ret", "catch mnemonic j*", "catch mnemonic syscall"]),
        "delete $bpnum", "disassemble", "counts --top 1",
    ])


def check(seed, expected, profile):
    rng = random.Random(seed)
    own_rows = [row for row in expected[1] if PROGRAM.endswith(row["object"])]
    has_main = any(row["function"] == "main" for row in own_rows)
    commands = ["start" if has_main and seed % 2 == 0 else "starti"]
    commands += [random_command(rng, own_rows) for _ in range(COMMANDS)]
    commands += ["delete", "handle all nostop", "continue", f"save {profile}"]
    options = [word for command in commands for word in ("-ex", command)]
    session = run("debug", "--engine", ENGINE, "--batch", *options, PROGRAM)
    stops = [[int(number.replace(",", "")) for number in stop] for stop in STOP.findall(session.stdout)]
    total = expected[0]["instructions"]
    if ("Saved the profile" not in session.stdout or counts(profile) != expected
            or stops[-1][1] != total or sum(recent for recent, _ in stops) != total):
        sys.exit(f"{PROGRAM} on {ENGINE}, seed {seed}: expected {total} instructions\n"
                 + "\n".join(commands) + f"\n{session.stdout[-2000:]}{session.stderr[-2000:]}")


def main():
    with tempfile.NamedTemporaryFile() as profile:
        run("count", "--engine", ENGINE, "-q", "-o", profile.name, PROGRAM)
        expected = counts(profile.name)
        for seed in range(int(SEEDS)):
            check(seed, expected, profile.name)


main()
