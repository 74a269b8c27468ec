"""The caches and the predictor of docs/models.md, written for clarity alone.

usage: cache_reference.py PROGRAM I1 D1 LL <TRACE

TRACE is that of `trace --memory --format jsonl`. Prints the I1, D1, LL and branch misses.
"""

import collections
import json
import re
import subprocess
import sys


class Cache:
    def __init__(self, geometry):
        size, self.ways, self.line = map(int, geometry.split(","))
        self.sets = [[] for _ in range(size // self.line // self.ways)]
        self.misses = 0

    def misses_bytes(self, first, size):
        missed = False
        for line in range(first // self.line, (first + size - 1) // self.line + 1):
            lines = self.sets[line % len(self.sets)]
            missed |= line not in lines
            lines[:] = [line, *(other for other in lines if other != line)][: self.ways]
        self.misses += missed
        return missed


class Predictor:
    def __init__(self):
        self.leanings = collections.defaultdict(lambda: 2)  # from 0 to 3; taken from 2 on
        self.targets = collections.defaultdict(int)
        self.history = self.last_target = self.misses = 0

    @staticmethod
    def key(address):
        return address * 0x9E3779B97F4A7C15 % 2**64 >> 32

    def learn_direction(self, end, taken):
        index = (self.key(end) ^ self.history) % 32768
        self.misses += (self.leanings[index] >= 2) != taken
        self.leanings[index] = min(3, max(0, self.leanings[index] + (1 if taken else -1)))
        self.history = (self.history * 2 + taken) % 2**12

    def learn_target(self, end, target):
        index = (self.key(end) ^ self.key(self.last_target)) >> 21
        self.misses += self.targets[index] != target % 2**32
        self.targets[index] = self.last_target = target % 2**32


def disassemble(program):
    listing = subprocess.check_output(["objdump", "-d", "--insn-width=15", program], text=True)
    rows = re.findall(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)$", listing, re.MULTILINE)
    return {int(address, 16): (len(code.split()), text) for address, code, text in rows}


def main():
    instructions = disassemble(sys.argv[1])
    i1, d1, ll = map(Cache, sys.argv[2:])
    predictor = Predictor()
    end, text = 0, ""
    for step in map(json.loads, sys.stdin):
        address = int(step["address"], 16)
        if "*" in text and re.match("call|jmp", text):
            predictor.learn_target(end, address)
        elif re.match("j(?!mp)", text):
            predictor.learn_direction(end, address != end)
        length, text = instructions[address]
        end = address + length
        accesses = [(d1, int(each["address"], 16), each["size"]) for each in step.get("memory", [])]
        for cache, first, size in [(i1, address, length), *accesses]:
            if cache.misses_bytes(first, size):
                ll.misses_bytes(first, size)
    print(i1.misses, d1.misses, ll.misses, predictor.misses)


main()
