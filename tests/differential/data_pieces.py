"""Pieces of straight-line code. Each leaves rsp as it found it and may change other registers."""

from program import ARITHMETIC_FLAGS, HAS_AVX2, HAS_AVX512, SIZE_WORDS, VECTORS, sized

BINARY = "add sub adc sbb and or xor cmp test mov".split()


def arithmetic(p):
    bits = p.pick(8, 16, 32, 32, 64, 64)
    name, target = p.pick(*BINARY), p.operand(bits)
    if "[" in target and name not in ("cmp", "test", "mov") and p.chance(0.1):
        name = "lock " + name
    if p.chance(0.4):
        p.emit(f"{name} {target}, {p.immediate(bits)}")
    else:
        p.emit(f"{name} {target}, {p.register(bits) if '[' in target else p.operand(bits)}")


def partial_flags(p):
    """Instructions that write only some flags, or none when their count is zero."""
    bits = p.pick(16, 32, 64)
    if p.chance(0.3):
        p.emit(f"mov ecx, {p.pick(0, 0, 1, 32, 64)}")
    target, other = p.operand(bits), p.register(bits)
    shift = p.pick("shl", "shr", "sar", "rol", "ror", "rcl", "rcr")
    p.emit(p.pick(
        f"{p.pick('inc', 'dec', 'neg', 'not', 'mul', 'imul')} {target}",
        f"{shift} {target}, {p.pick('cl', 'cl', 0, 1, 5)}",
        f"shld {target}, {other}, {p.number(0, 15)}",
        f"{p.pick('bt', 'bts', 'btc')} {target}, {p.number(0, 15)}",
        f"imul {other}, {target}, {p.immediate(bits)}",
        f"{p.pick('bsf', 'bsr', 'popcnt')} {other}, {target}",
        f"{p.pick('xadd', 'xchg', 'cmpxchg')} {target}, {other}",
        p.pick("stc", "clc", "cmc", "sahf"),
    ))


def read_flags(p):
    """Keeps the flags where later pieces are unlikely to overwrite them."""
    kind = p.number(0, 3)
    if kind == 0:
        p.emit(f"set{p.condition()} {p.memory(8)}")
    elif kind == 1:
        p.emit(f"cmov{p.condition()} {p.register()}, {p.operand(64)}")
    elif kind == 2:
        p.emit("lahf", f"mov [{p.scratch()}], ah")
    else:
        p.emit("pushfq")
        p.emit(f"pop {p.memory(64)}")


def write_flags(p):
    p.emit(f"push {p.random.getrandbits(12) & ARITHMETIC_FLAGS}", "popfq")


def move(p):
    memory = p.memory()
    p.emit(p.pick(
        f"mov {p.register(p.pick(8, 16, 32, 64))}, {memory}",
        f"lea {p.register(p.pick(16, 32, 64))}, {memory.removeprefix('fs:')}",
        f"{p.pick('movzx', 'movsx')} {p.register(32)}, byte ptr {memory}",
        f"{p.pick('nop dword ptr', 'prefetcht0')} {memory}",
        f"movabs {p.register()}, {p.random.getrandbits(64)}",
        f"movabs rax, [{p.scratch()}]",
        p.pick("cqo", "cdqe", "xchg ah, bl", "endbr64", "pause"),
    ))


def implicit_registers(p):
    """RIP-relative operands of instructions that leave few registers free to borrow."""
    memory = f"[rip + {p.reachable_scratch(16)}]"
    choices = [f"cmpxchg16b {memory}", f"cmpxchg8b {memory}", f"add {p.pick('ah', 'ch')}, {memory}",
               f"pcmpestri xmm0, {memory}, 0", f"mov {memory}, rsp", f"fnstcw {memory}"]
    if HAS_AVX2:
        choices += [f"{name} {p.register()}, {p.register()}, {memory}" for name in ("mulx", "pdep")]
        choices.append(f"rorx {p.register()}, {memory}, 7")
    p.emit(p.pick(*choices))


def own_segment(p):
    p.emit(f"add {p.register()}, gs:[{p.scratch()}]")


def vector(p):
    a, b, c = (p.pick(*VECTORS) for _ in range(3))
    level = p.number(0, HAS_AVX2 + HAS_AVX512)
    width = p.pick(*"xyz"[:level + 1])
    memory = p.memory(alignment=16)
    source = p.pick(memory, f"{width}mm{c}")
    if level == 0:
        p.emit(p.pick(
            f"{p.pick('paddd', 'pxor', 'mulps', 'addsd', 'ucomisd', 'ptest')} xmm{a}, {source}",
            f"{p.pick('pshufd', 'palignr', 'cmpps')} xmm{a}, {source}, {p.number(0, 7)}",
            f"movups {memory}, xmm{a}",
            f"pextrw {p.register(32)}, xmm{a}, 3",
            f"movq xmm{a}, {p.register()}",
        ))
        return
    target, second = f"{width}mm{a}", f"{width}mm{b}"
    name = p.pick("vpaddd", "vmulps", "vfmadd231ps", "vpminud")
    if level == 1:
        p.emit(p.pick(
            f"{p.pick('', '{vex3} ')}{name} {target}, {second}, {source}",
            f"vpalignr {target}, {second}, {source}, 3",
            f"vblendvps {target}, {second}, {source}, {width}mm{c}",
            f"vmovdqu {memory}, {target}",
            f"vptest {target}, {source}",
        ))
        return
    lanes = {"x": 4, "y": 8, "z": 16}[width]
    p.emit(f"kmovw k1, {p.register(32)}", p.pick(
        f"{name} {target}{{k1}}, {second}, {source}",
        f"{name} {target}{{k1}}{{z}}, {second}, {memory}{{1to{lanes}}}",
        f"vpternlogd {target}, {second}, {source}, 0x96",
        f"vmovdqu8 {memory}{{k1}}, {target}",
    ))


def gather_indices(p, last):
    indices = [p.number(0, 15) for _ in range(7)] + [last]
    table = p.constant(".long " + ", ".join(map(str, indices)))
    p.emit(f"vmovdqu ymm1, [rip + {table}]", "vpcmpeqd ymm9, ymm9, ymm9")


def gather(p):
    if HAS_AVX2:
        base = p.register()
        gather_indices(p, 0)
        p.emit(f"mov {base}, offset {p.scratch()}", f"vpgatherdd ymm0, [{base} + 4 * ymm1], ymm9")


def string(p):
    bits = p.pick(*SIZE_WORDS)
    name = p.pick("rep movs", "rep stos", "rep lods", "repe cmps", "repne cmps", "repne scas",
                  "movs")
    backwards = p.chance(0.2)
    start = 56 if backwards else 0
    p.emit(f"mov esi, offset {p.scratch()} + {start}", f"mov edi, offset {p.scratch()} + {start}",
           f"mov ecx, {p.pick(0, 1, p.number(2, 8))}")
    instruction = p.pick("", "", "", "addr32 ") + name + SIZE_WORDS[bits][0]
    p.emit(*(["std", instruction, "cld"] if backwards else [instruction]))


def system_call(p):
    if p.chance(0.5):
        p.emit(f"mov eax, {p.pick('SYS_getuid', 9999)}", "syscall")
    else:
        p.emit("mov r10d, 8", f"mov edx, offset {p.scratch()}", "mov esi, 0",
               "mov eax, SYS_rt_sigprocmask", "syscall")
    p.emit(f"mov [{p.scratch()}], {p.pick('rcx', 'r11')}")


def rewrite_ahead(p):
    """Changes an instruction that is about to run, with no branch in between."""
    if p.home == "writable_code":
        label, register = p.label(), p.register()
        p.emit(f"mov [rip + {label} - 4], {p.register(32)}",
               f"mov {sized(register, 32)}, 0", f"{label}: mov [{p.scratch()}], {register}")


def generate_code(p):
    """Replaces code that is never writable and executable at once, and calls it."""
    nops, value = p.number(0, 2), p.random.getrandbits(32)
    code = b"\x90" * nops + b"\xb8" + value.to_bytes(4, "little") + b"\xc3"  # mov eax, value; ret
    p.emit("system_call SYS_mprotect, generated, 4096, 3",
           f"movabs rax, {int.from_bytes(code, 'little')}", "mov [rdi], rax",
           "system_call SYS_mprotect, generated, 4096, 5", "call rdi")


WEIGHTS = {
    arithmetic: 22, partial_flags: 12, read_flags: 16, write_flags: 2, move: 8,
    implicit_registers: 3, own_segment: 0.1, vector: 8, gather: 0.5, string: 2, system_call: 1,
    rewrite_ahead: 3, generate_code: 0.2,
}
