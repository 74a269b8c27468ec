"""The random choices and the assembly text of one program, and where its parts lie."""

import contextlib
import random
from pathlib import Path

# A program has the same slot in every section whichever programs run with it, so it computes the
# same values alone as in a batch. The odd size varies the position within a page.
SLOTS = 200
SLOT_SIZE = 4096 + 64
FS_BASE = 0x1000

# The program's block, in its slot of near_data.
SCRATCH_SIZE = 256
BLOCK = {"SCRATCH": 0, "VECTORS": 256, "REGISTERS": 512, "FLAGS": 640, "LOG_USED": 648, "LOG": 656}
LOG_ENTRIES = 16
ARITHMETIC_FLAGS = 0x8D5

NAMES = {
    64: "rax rcx rdx rbx rbp rsi rdi".split() + [f"r{n}" for n in range(8, 16)],
    32: "eax ecx edx ebx ebp esi edi".split() + [f"r{n}d" for n in range(8, 16)],
    16: "ax cx dx bx bp si di".split() + [f"r{n}w" for n in range(8, 16)],
    8: "al cl dl bl bpl sil dil".split() + [f"r{n}b" for n in range(8, 16)],
}
REGISTERS = NAMES[64]
CONTEXT_ORDER = REGISTERS[7:] + "rdi rsi rbp rbx rdx rax rcx rsp rip flags".split()
LOG_FIELDS = ["si_code", "replaced register", "si_addr", "trapno"] + CONTEXT_ORDER
SIZE_WORDS = {8: "byte", 16: "word", 32: "dword", 64: "qword"}
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()

CPU_FLAGS = next(
    set(line.split()) for line in Path("/proc/cpuinfo").read_text().splitlines()
    if line.startswith("flags")
)
HAS_AVX2 = {"avx2", "fma", "bmi2"} <= CPU_FLAGS
HAS_AVX512 = {"avx512f", "avx512vl", "avx512bw"} <= CPU_FLAGS
VECTORS = (0, 1, 9, 15)


def sized(register, bits):
    return NAMES[bits][REGISTERS.index(register)]


class Program:
    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.home = self.pick("near_code", "near_code", "far_code", "writable_code")
        self.lines = []
        self.tail = []  # helpers and constants, behind the program's last instruction
        self.depth = 0
        self.label_count = 0
        self.block = f".Lnear_data_{seed}"

    def pick(self, *choices):
        return choices[int(self.random.random() * len(choices))]

    def number(self, low, high):
        return low + int(self.random.random() * (high - low + 1))

    def chance(self, probability):
        return self.random.random() < probability

    def emit(self, *lines):
        self.lines.extend(lines)

    def label(self):
        self.label_count += 1
        return f".L{self.seed}_{self.label_count}"

    @contextlib.contextmanager
    def out_of_line(self):
        outer, self.lines = self.lines, []
        yield
        self.tail += self.lines
        self.lines = outer

    def constant(self, directive):
        label = self.label()
        self.tail.append(f"{label}: {directive}")
        return label

    def register(self, bits=64):
        """Favours the registers that an engine is likely to borrow."""
        return NAMES[bits][self.number(0, self.pick(2, 14))]

    def registers(self, count):
        return self.random.sample(REGISTERS, count)

    def immediate(self, bits=32):
        limit = 1 << self.pick(2, 7, min(bits, 32) - 1)
        return self.number(-limit, limit - 1)

    def condition(self):
        return self.pick(*CONDITIONS)

    def scratch(self, alignment=1):
        """The address of at least 64 bytes, below 2 GiB."""
        return f"{self.block} + {self.number(0, SCRATCH_SIZE - 64) // alignment * alignment}"

    def reachable_scratch(self, alignment=1):
        """The same, within reach of a RIP-relative operand."""
        if self.home != "far_code":
            return self.scratch(alignment)
        side = self.pick("low_data", "high_data")
        return self.scratch(alignment).replace("near_data", side)

    def memory(self, bits=None, alignment=1):
        """A memory operand, after emitting what sets its registers. Leaves the flags alone."""
        size = f"{SIZE_WORDS[bits]} ptr " if bits else ""
        kind = self.number(0, 19)
        if kind < 10:
            return f"{size}[rip + {self.reachable_scratch(alignment)}]"
        if kind == 10:
            return f"{size}fs:[{self.scratch(alignment)} - {FS_BASE}]"
        if kind == 11:
            return f"{size}[{self.scratch(alignment)}]"
        if kind == 12 and self.home != "far_code":
            address = self.scratch(alignment)
            return size + self.pick(f"[eip + {address}]", f"fs:[rip + {address} - {FS_BASE}]")
        base, index = self.registers(2)
        displacement = self.pick(0, self.number(-128, 127), self.number(-4096, 4096))
        if kind < 17:
            self.emit(f"mov {sized(base, 32)}, offset {self.scratch(alignment)} - ({displacement})")
            return f"{size}[{sized(base, self.pick(64, 64, 32))} + ({displacement})]"
        scale, count = self.pick(1, 2, 4, 8), self.number(0, 9)
        self.emit(f"mov {base}, offset {self.scratch(alignment)} - {scale * count}",
                  f"mov {index}, {count}")
        return f"{size}[{base} + {scale} * {index}]"

    def operand(self, bits):
        return self.memory(bits) if self.chance(0.4) else self.register(bits)
