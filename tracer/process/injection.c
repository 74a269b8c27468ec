/* Runs system calls and functions in a stopped thread, without a trap that it could notice. */
#include "options.h"
#include "tracer/assembler.h"
#include "tracer/process.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STACK_ALIGNMENT = 16, DIRECTION_FLAG = 0x400 };

/* The kernel would reset the handler of a fault that is raised while it is blocked. */
static uint64_t fault_signals(void)
{
    return signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) | signal_bit(SIGFPE);
}

static bool set_options(const struct injection *injection, long more)
{
    long options = injection->launched ? LAUNCH_OPTIONS : TRACE_OPTIONS;
    return ptrace(PTRACE_SETOPTIONS, injection->tracee->tid, 0, options | more) == 0;
}

/* False if it may be on still. */
static bool suspend_dispatch(struct injection *injection)
{
    if (!tracee_get_dispatch(injection->tracee, &injection->saved_dispatch))
        return !injection->may_dispatch;
    return !injection->saved_dispatch.mode ||
           tracee_set_dispatch(injection->tracee, (struct dispatch_configuration){0});
}

static enum sandbox enter_sandbox(struct injection *injection)
{
    struct thread_status status;
    if (!suspend_dispatch(injection))
        return SANDBOX_CLOSED;
    unsigned count = thread_status_read(injection->tracee->tid, &status)
                         ? thread_status_own_sandboxes(&status)
                         : 0;
    if (count == 0)
        return SANDBOX_NONE;
    /* The kernel lets only an administrator do this. */
    if (set_options(injection, PTRACE_O_SUSPEND_SECCOMP))
        return SANDBOX_SUSPENDED;
    if (status.is_strict)
        return SANDBOX_CLOSED;
    return count <= injection->filters->len ? SANDBOX_KNOWN_FILTERS : SANDBOX_UNKNOWN_FILTERS;
}

static bool is_allowed(const struct injection *injection, long number, const uint64_t arguments[6])
{
    if (injection->sandbox == SANDBOX_KNOWN_FILTERS)
        return seccomp_filters_allow(injection->filters, number, arguments,
                                     injection->syscall_instruction + SYSCALL_LENGTH);
    /* These only undo what optally has done, and hardly a filter forbids them. */
    if (injection->sandbox == SANDBOX_UNKNOWN_FILTERS)
        return number == SYS_munmap || number == SYS_madvise || number == SYS_rt_sigaction;
    return injection->sandbox != SANDBOX_CLOSED;
}

void injection_begin(struct injection *injection)
{
    injection->sandbox = enter_sandbox(injection);
    injection->saved_registers = injection->tracee->registers;
    injection->scratch =
        (injection->saved_registers.rsp - RED_ZONE_BYTES - INJECTION_SCRATCH_BYTES) &
        -(uint64_t)STACK_ALIGNMENT;
    if (injection->memory)
        memory_read(injection->memory, injection->scratch, injection->saved_scratch,
                    INJECTION_SCRATCH_BYTES);
    injection->lost = !tracee_get_signal_mask(injection->tracee, &injection->saved_mask) ||
                      !tracee_set_signal_mask(injection->tracee, UINT64_MAX);
}

/* Waits for a stop of the wanted kind. False after a fault, which is dropped, or death. */
static bool await(struct injection *injection, enum resumption how, enum stop_kind wanted)
{
    struct tracee *tracee = injection->tracee;
    for (struct stop stop; stop_queue_wait_for(injection->queue, tracee->tid, &stop);) {
        if (stop.kind == STOP_GONE || stop.kind == STOP_EXITING || stop.kind == STOP_EXEC) {
            stop_queue_put_back(injection->queue, &stop);
            break;
        }
        if (!tracee_load_registers(tracee))
            break;
        injection->is_interrupted = stop.kind == STOP_GROUP || stop.kind == STOP_INTERRUPT;
        if (injection->is_interrupted) {
            tracee->group_stopped = stop.kind == STOP_GROUP;
            stop.kind = STOP_INTERRUPT;
        }
        if (stop.kind == wanted)
            return true;
        if (stop.kind == STOP_SIGNAL && stop.signal != SIGSTOP)
            return false;
        if (!tracee_resume(tracee, how, stop.signal))
            break;
    }
    injection->lost = true;
    return false;
}

static bool resume(struct injection *injection, enum resumption how)
{
    injection->lost = injection->lost || !tracee_resume(injection->tracee, how, 0);
    return !injection->lost;
}

static bool run_until(struct injection *injection, enum resumption how, enum stop_kind wanted)
{
    return resume(injection, how) && await(injection, how, wanted);
}

static struct user_regs_struct *prepare(struct injection *injection, program_address rip)
{
    struct user_regs_struct *registers = &injection->tracee->registers;
    *registers = injection->saved_registers;
    registers->rip = rip;
    registers->orig_rax = UINT64_MAX;
    registers->eflags &= ~(uint64_t)(TRAP_FLAG | DIRECTION_FLAG);
    return registers;
}

int64_t injection_syscall(struct injection *injection, long number, const uint64_t arguments[6])
{
    if (!injection->syscall_instruction)
        return -ENOSYS;
    if (!is_allowed(injection, number, arguments))
        return -EPERM;
    struct user_regs_struct *registers = prepare(injection, injection->syscall_instruction);
    registers->rax = (uint64_t)number;
    syscall_set_arguments(registers, arguments);
    for (int stops = 0; stops < 2; stops++)
        if (!run_until(injection, RESUME_TO_SYSCALL, STOP_SYSCALL))
            return injection->lost ? -ESRCH : -EPERM;
    return (int64_t)registers->rax;
}

/* At the start of the room, before the routine. */
struct progress {
    _Alignas(64) _Atomic uint32_t is_over;
    uint32_t succeeded;
};

static void put_call(struct code *code, const struct injected_call *call)
{
    asm_set(code, GPR_RAX, (uint64_t)call->number);
    for (size_t i = 0; i < G_N_ELEMENTS(syscall_argument_gprs); i++)
        asm_set(code, syscall_argument_gprs[i], call->arguments[i]);
    ASM(code, SYSCALL);
}

/* It ends in a sleep, since a trap would need the program's SIGTRAP. Returns its entry. */
static program_address write_routine(const struct injected_call *calls, size_t count,
                                     struct injection_room room)
{
    struct code code =
        code_in(room.view + sizeof(struct progress), room.size - sizeof(struct progress),
                room.address + sizeof(struct progress));
    program_address ending = code_here(&code);
    ASM(&code, INC_DWORD_AT_RIP);
    asm_rel32(&code, room.address + offsetof(struct progress, is_over));
    put_call(&code, &(struct injected_call){SYS_futex, .arguments = {room.address, FUTEX_WAKE, 1}});
    const uint8_t *sleep = code.next;
    put_call(&code, &(struct injected_call){.number = SYS_pause});
    asm_jump_back(&code, sleep);

    program_address entry = code_here(&code);
    for (const struct injected_call *call = calls; call < calls + count; call++) {
        put_call(&code, call);
        asm_set(&code, GPR_RCX, -call->result);
        asm_add(&code, GPR_RCX, GPR_RCX, GPR_RAX, 0);
        asm_aim_far(&code, asm_skip_far_unless_rcx_zero(&code), ending);
        ASM(&code, INC_DWORD_AT_RIP);
        asm_rel32(&code, room.address + offsetof(struct progress, succeeded));
    }
    asm_jump(&code, ending);
    return entry;
}

size_t injection_syscalls(struct injection *injection, const struct injected_call *calls,
                          size_t count, struct injection_room room)
{
    /* It may be stopped or killed meanwhile. */
    const struct timespec patience = {.tv_nsec = 2000000};
    struct progress *progress = memset(room.view, 0, sizeof *progress);
    if (injection->sandbox != SANDBOX_NONE)
        return 0;
    prepare(injection, write_routine(calls, count, room));
    while (!progress->is_over && resume(injection, RESUME_FREELY)) {
        syscall(SYS_futex, &progress->is_over, FUTEX_WAIT, 0, &patience);
        /* An interrupt of a thread that has stopped already would stop it again at once. */
        if (progress->is_over || !tracee_load_registers(injection->tracee))
            tracee_interrupt(injection->tracee);
        if (!await(injection, RESUME_TO_INTERRUPT, STOP_INTERRUPT))
            break;
    }
    return MIN(progress->succeeded, count);
}

bool injection_call(struct injection *injection, program_address function, uint64_t *result)
{
    struct user_regs_struct *registers = prepare(injection, function);
    registers->rsp = injection->scratch + sizeof(program_address);
    if (!injection->syscall_instruction || injection->sandbox == SANDBOX_CLOSED ||
        !memory_write(injection->memory, registers->rsp, &injection->syscall_instruction,
                      sizeof(program_address)))
        return false;
    /* It returns into a system call, whose number is the result. */
    tracee_set_signal_mask(injection->tracee, ~fault_signals());
    bool returned = false;
    while (!returned && run_until(injection, RESUME_TO_SKIPPED_SYSCALL, STOP_SYSCALL))
        returned = registers->rip == injection->syscall_instruction + SYSCALL_LENGTH;
    tracee_set_signal_mask(injection->tracee, UINT64_MAX);
    *result = registers->orig_rax;
    return returned;
}

void injection_end(struct injection *injection)
{
    if (injection->sandbox == SANDBOX_SUSPENDED)
        set_options(injection, 0);
    if (injection->saved_dispatch.mode)
        tracee_set_dispatch(injection->tracee, injection->saved_dispatch);
    /* Only from an interrupt stop will the kernel restart a call that the thread was in. */
    prepare(injection, injection->saved_registers.rip);
    if ((injection->is_interrupted && !injection->lost) ||
        run_until(injection, RESUME_TO_INTERRUPT, STOP_INTERRUPT)) {
        tracee_set_signal_mask(injection->tracee, injection->saved_mask);
        uint8_t now[INJECTION_SCRATCH_BYTES];
        if (injection->memory &&
            memory_read(injection->memory, injection->scratch, now, sizeof now) == sizeof now &&
            memcmp(now, injection->saved_scratch, sizeof now) != 0)
            memory_write(injection->memory, injection->scratch, injection->saved_scratch,
                         sizeof now);
    }
    injection->tracee->registers = injection->saved_registers;
}
