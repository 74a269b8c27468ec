"""usage: places.py OPTALLY PROGRAM SEED RUNS

Times between random instructions of a program, and compares its output with a native run's and the
calls with those that `optally count` sees."""
import json
import random
import re
import subprocess
import sys
import tempfile

optally, program, seed, runs = sys.argv[1:]
listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", "-j", ".text", program], text=True)
addresses = [f"0x{address}" for address, text in re.findall(r"^ +([0-9a-f]+):\t(.*)", listing, re.M)
             if "nop" not in text and "xchg" not in text]
native = subprocess.check_output([program])
choices = random.Random(seed)

for _ in range(int(runs)):
    start = choices.randrange(len(addresses))
    near = (start + choices.randint(-3, 3)) % len(addresses)
    scope = ["--start", addresses[start], "--stop", choices.choice([addresses[near], choices.choice(addresses)])]
    with tempfile.NamedTemporaryFile() as report:
        timed = subprocess.run([optally, "time", "--no-rerun", "--format", "json", "-o", report.name, *scope, program],
                               capture_output=True, stdin=subprocess.DEVNULL)
        assert (timed.returncode, timed.stdout) == (0, native), (scope, timed)
        with open(report.name) as replaced:
            calls = json.load(replaced)["regions"][0]["calls"]
    counted = subprocess.run([optally, "count", "--format", "json", *scope, program], capture_output=True)
    assert calls == json.loads(counted.stderr)["regions"][0]["calls"], (scope, calls)
    assert b"no room" not in timed.stderr and b"no probe" not in timed.stderr, (scope, timed.stderr)
