"""Pieces that branch or use the stack, with other pieces inside them."""

import itertools

import data_pieces
import signal_pieces

MOST_DEPTH = 2


def piece(p):
    pieces, weights = FLAT if p.depth >= MOST_DEPTH else NESTED
    p.random.choices(pieces, cum_weights=weights)[0](p)


def inner(p):
    p.depth += 1
    for _ in range(p.number(0, 3)):
        piece(p)
    p.depth -= 1


def junk(p):
    """Bytes that never run, but that an engine may translate ahead."""
    if p.chance(0.5):
        p.emit(".byte " + ", ".join(str(p.number(0, 255)) for _ in range(p.number(1, 6))))


def transfer(p, name, target):
    """A jump or a call, in any of its forms."""
    kind, register = p.number(0, 7), p.register()
    if kind < 3:
        p.emit(f"{p.pick('', '{disp32} ', 'bnd ')}{name} {target}")
        return
    if kind == 3:
        p.emit(f"{name} [rip + {p.constant(f'.quad {target}')}]")
        return
    p.emit(f"lea {register}, [rip + {target}]")
    if kind < 6:
        p.emit(f"{p.pick('', 'notrack ')}{name} {register}")
        return
    if kind == 6:
        memory = p.pick("[rsp - 8]", "[rsp - 16]", "[rsp - 128]")
        p.emit(f"mov {memory}, {register}")
    else:
        p.emit(f"push {register}")
        memory = p.memory(64)
        p.emit(f"pop {memory}")
    p.emit(f"{name} {memory}")


def jump(p):
    target = p.label()
    transfer(p, "jmp", target)
    junk(p)
    p.emit(f"{target}:")


def conditional(p):
    skip = p.label()
    p.emit(f"{p.pick('', '', '{disp32} ')}j{p.condition()} {skip}")
    inner(p)
    p.emit(f"{skip}:")


def counted_loop(p):
    top = p.label()
    p.emit(f"push {p.number(1, 3)}", f"{top}:")
    inner(p)
    p.emit("dec qword ptr [rsp]", f"jnz {top}", "lea rsp, [rsp + 8]")


def rcx_loop(p):
    top, back, end = p.label(), p.label(), p.label()
    narrow = p.chance(0.2)
    p.emit(f"mov rcx, {p.number(1, 3) + (narrow << 40)}")
    name = "addr32 " * narrow + p.pick("loop", "loope", "loopne")
    if p.chance(0.3):
        p.emit(f"{top}: {name} {top}")
        return
    p.emit(f"{top}: push rcx")
    inner(p)
    p.emit("pop rcx", f"{name} {back}", f"jmp {end}", f"{back}: jmp {top}", f"{end}:")


def rcx_jump(p):
    skip = p.label()
    p.emit(f"mov rcx, {p.pick(0, 1, 1 << 32)}", f"{p.pick('jrcxz', 'jecxz')} {skip}")
    data_pieces.arithmetic(p)
    p.emit(f"{skip}:")


def switch(p):
    """One indirect jump that goes somewhere else each time."""
    top, end, cases = p.label(), p.label(), [p.label() for _ in range(3)]
    base, index = p.registers(2)
    table = p.constant(".quad " + ", ".join(cases))
    p.emit("push 2", f"{top}: mov {index}, [rsp]", f"lea {base}, [rip + {table}]",
           f"jmp [{base} + 8 * {index}]")
    for case in cases:
        p.emit(f"{case}:")
        data_pieces.read_flags(p)
    p.emit("dec qword ptr [rsp]", f"js {end}", f"jmp {top}", f"{end}: pop {index}")


def helper(p, *ending, beginning=()):
    name = "helper_" + p.label()[2:]
    with p.out_of_line():
        p.emit(f"function {name}", *beginning)
        inner(p)
        p.emit(*ending, f".size {name}, . - {name}")
    return name


def call(p):
    if p.chance(0.2):
        p.emit("push 1", "push 2")
        transfer(p, "call", helper(p, "ret 16"))
        return
    name = helper(p, p.pick("ret", "ret", "rep ret", "ret 0"))
    if p.chance(0.2):
        name = helper(p, f"jmp {name}")
    for _ in range(p.pick(1, 1, 2)):
        transfer(p, "call", name)


def call_shared(p):
    register = p.register()
    p.emit(f"mov {register}, offset helper_shared", f"call {register}")


def recursion(p):
    again, done = p.label(), p.label()
    name = helper(p, "pop rcx", "dec ecx", f"jz {done}", f"call {again}", f"{done}: ret",
                  beginning=[f"{again}: push rcx"])
    p.emit(f"mov ecx, {p.number(1, 3)}", f"call {name}")


def odd_return(p):
    """A helper that returns somewhere else, or leaves without returning."""
    site, target, register = p.label(), p.label(), p.register()
    ending = p.pick(
        [f"add qword ptr [rsp], offset {target} - {site}", "ret"],
        [f"pop {register}", f"jmp {target}"],
        [f"lea {register}, [rip + {target}]", f"xchg {register}, [rsp]", "ret"],
    )
    transfer(p, "call", helper(p, *ending))
    p.emit(f"{site}:")
    junk(p)
    p.emit(f"{target}:")


def unpaired(p):
    target, register = p.label(), p.register()
    if p.chance(0.5):
        p.emit(f"call {target}", f"{target}: pop {register}")
    else:
        p.emit(f"lea {register}, [rip + {target}]", f"push {register}", "ret", f"{target}:")


def overlapping(p):
    """Enters an instruction at its start or in its middle, as the flags say."""
    middle = p.label()
    outer, hidden = p.pick(
        (".byte 0xb8", "adc ecx, edx; inc edx"),  # mov eax, imm32
        (".byte 0xa8", "cmc"),  # test al, imm8
        ("lock", f"inc dword ptr [rip + {p.reachable_scratch(4)}]"),
    )
    p.emit(f"j{p.condition()} {middle}", outer, f"{middle}: {hidden}")


def red_zone(p):
    slot = f"[rsp - {8 * p.number(1, 16)}]"
    p.emit(f"mov {slot}, {p.register()}")
    # A call or a push inside may overwrite the slot, but alike in every run.
    inner(p)
    register = p.register()
    p.emit(f"mov {register}, {slot}", f"mov [{p.scratch()}], {register}")


def frame(p):
    kind = p.number(0, 3)
    if kind == 0:
        p.emit("enter 16, 0", "push rbp")
    else:
        p.emit("pushfq" if kind == 1 else f"push {p.pick(p.operand(64), 'rsp', p.immediate())}")
    inner(p)
    p.emit("pop rbp; leave" if kind == 0 else "popfq" if kind == 1 else f"pop {p.operand(64)}")


def rewrite_behind(p):
    """Turns a two-byte nop that has run into a jump, or back, and runs it again."""
    if p.home == "writable_code":
        site = p.label()
        nop, jump_over_two = 0x9066, 0x02EB
        p.emit("push 3", f"{site}: .word {nop}", "inc eax")
        inner(p)
        p.emit(f"xor word ptr [rip + {site}], {nop ^ jump_over_two}", "dec qword ptr [rsp]",
               f"jnz {site}", "lea rsp, [rsp + 8]")


def cumulative(weights):
    return list(weights), list(itertools.accumulate(weights.values()))


FLAT_WEIGHTS = data_pieces.WEIGHTS | signal_pieces.WEIGHTS | {
    jump: 8, rcx_jump: 1, unpaired: 1, overlapping: 1.5, call_shared: 1,
}
FLAT = cumulative(FLAT_WEIGHTS)
NESTED = cumulative(FLAT_WEIGHTS | {
    conditional: 12, counted_loop: 2, rcx_loop: 2, switch: 0.5, call: 5, recursion: 0.5,
    odd_return: 2, red_zone: 3, frame: 3, rewrite_behind: 2,
})
