"""Pieces that raise a signal, each with a plan for the harness's handler."""

from data_pieces import gather_indices
from program import ARITHMETIC_FLAGS, CONTEXT_ORDER, HAS_AVX2, sized


def plan(p, resume, register=None, value=None, flags_mask=-1, details=True):
    label = p.label()
    index = CONTEXT_ORDER.index(register or p.register())
    value = p.immediate() if value is None else value
    p.emit(".pushsection .rodata",
           f"{label}: .quad {resume}, {index}, {value}, {flags_mask}, {-details}",
           ".popsection", f"mov dword ptr [plan], offset {label}")


def skipped_fault(p):
    resume = p.label()
    plan(p, resume)
    read_only = "[rip + far_code_start]" if p.home == "far_code" else "[rip + _start]"
    p.emit(p.pick(
        "ud2", "hlt", ".byte 0x06", "int 0x21", f"mov {p.register()}, [unmapped]",
        f"mov dword ptr {read_only}, 5", f"mov {read_only}, {p.register()}",
        f"movaps xmm0, [rip + {p.reachable_scratch(16)} + 1]",
        "jmp [unmapped]", "call [unmapped]", "push [unmapped]",
    ), f"inc {p.register()}", f"{resume}:")


def retried_fault(p):
    retry, base = p.label(), p.register()
    name = p.pick("mov", "xchg", "add", "adc", "cmp")
    # An engine may use the flags that the faulting instruction is about to overwrite.
    dead = {"mov": 0, "xchg": 0}.get(name, ARITHMETIC_FLAGS & ~1)
    plan(p, retry, base, p.scratch(), flags_mask=~dead)
    p.emit(f"mov {base}, offset unmapped", f"{retry}: {name} [{base}], {p.register()}")


def retried_division(p):
    retry, divisor = p.label(), p.pick("rcx", "rbx", "r11")
    plan(p, retry, divisor, 7)
    p.emit("mov edx, 0", f"mov {divisor}, 0", f"{retry}: div {sized(divisor, p.pick(32, 64))}")


def half_done(p):
    """A string instruction or a gather that runs into unmapped memory and then goes on."""
    retry = p.label()
    if HAS_AVX2 and p.chance(0.4):
        plan(p, retry, "rbx", p.scratch())
        gather_indices(p, 16)
        p.emit("mov ebx, offset unmapped - 64", f"{retry}: vpgatherdd ymm0, [rbx + 4 * ymm1], ymm9")
    else:
        plan(p, retry, "rsi", p.scratch())
        p.emit(f"mov esi, offset unmapped - {8 * p.number(0, 3)}", f"mov edi, offset {p.scratch()}",
               "mov ecx, 5", f"{retry}: rep {p.pick('movsq', 'lodsq')}")


def bad_target(p):
    """The branch completes and its target faults, unless the target is not canonical."""
    resume, register = p.label(), p.register()
    plan(p, resume)
    p.emit("mov [entry], rsp",
           f"movabs {register}, offset {p.pick('unmapped', 'stack_top - 8', 0, '1 << 62')}",
           p.pick(f"jmp {register}", f"call {register}", f"push {register}; ret"),
           f"{resume}: mov rsp, [entry]",
           "mov qword ptr [rsp - 8], 0")  # a call that faults may or may not have pushed


def bad_stack(p):
    """A call or return that faults on the stack must leave no trace."""
    resume, register = p.label(), p.register()
    plan(p, resume, "rsp", "stack_top - 0x4000")
    # An interrupt's frame would not fit either, so interrupts use the alternate stack.
    p.emit("mov [entry], rsp", f"lea {register}, [rip + {resume}]", "mov esp, offset unmapped + 64",
           p.pick(f"call {resume}", f"call {register}", "ret", "ret 8", "pushfq"),
           f"{resume}: mov rsp, [entry]")


def trap(p):
    resume = p.label()
    plan(p, resume)
    p.emit(p.pick("int3", "int3", ".byte 0xcd, 3", "int1"), p.pick("", "nop"), f"{resume}: nop")


def sent_signal(p):
    resume, blocked = p.label(), p.chance(0.3)
    plan(p, resume, "rdi", details=False)
    if blocked:
        p.emit("mov r10d, 8", "system_call SYS_rt_sigprocmask, 0, user_signal_set")
    p.emit("mov eax, SYS_gettid", "syscall", "mov edi, eax",
           f"mov esi, {'SIGUSR1' if blocked else p.pick('SIGUSR1', 'SIGTRAP', 'SIGSEGV')}",
           "mov eax, SYS_tkill", "syscall")
    if blocked:
        p.emit("system_call SYS_rt_sigprocmask, 1, user_signal_set")
    p.emit(p.pick("", "nop"), f"{resume}: nop")


WEIGHTS = {
    skipped_fault: 0.7, retried_fault: 0.5, retried_division: 0.1, half_done: 0.2, bad_target: 0.3,
    bad_stack: 0.2, trap: 0.3, sent_signal: 0.4,
}
