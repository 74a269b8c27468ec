"""A debugger's session that goes through a program with `stepi N`, for random N."""

import random
import re

STOPS = 150
SIGNALS = ["SIGILL", "SIGTRAP", "SIGFPE", "SIGUSR1", "SIGSEGV", "SIGBUS"]


def options(seed, instructions):
    """Ends short of so many instructions, and shows the state after each `stepi`."""
    ends = sorted(random.Random(seed).sample(range(1, instructions * 9 // 10), STOPS))
    commands = [f"handle {signal} nostop pass" for signal in SIGNALS] + ["starti", "info threads"]
    for start, end in zip([0] + ends, ends):
        commands += [f"stepi {end - start}", "p $_instructions", "info registers"]
    return ["--batch", *(word for command in commands for word in ("-ex", command))]


def comparable(outputs):
    """Each session's lines, less what differs from run to run: the thread's id, and the registers
    of the handler, which reads a signal's details. A register may hold one session's id by chance,
    so all the ids are hidden in all the sessions."""
    tids = [int(re.search(r"LWP (\d+)", output)[1]) for output in outputs]
    ids = "|".join([r"LWP \d+", *(rf"\b{tid:#x} +{tid}$" for tid in tids)])
    outputs = (re.sub(r"^rax (.*\n){16}(?=rip .*<follow_plan)", "", output, flags=re.M)
               for output in outputs)
    return [re.sub(ids, "TID", output, flags=re.M).splitlines() for output in outputs]
