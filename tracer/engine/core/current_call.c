/* Which system call a thread is making. */
#include "syscalls.h"

#include <linux/sched.h>
#include <sys/syscall.h>

struct system_call syscalls_call_in(const struct user_regs_struct *registers, uint64_t number)
{
    return (struct system_call){(int)number,
                                {registers->rdi, registers->rsi, registers->rdx, registers->r10,
                                 registers->r8, registers->r9},
                                .rsp = registers->rsp};
}

bool syscalls_is_legacy(const struct thread *thread)
{
    uint8_t bytes[SYSCALL_LENGTH];
    size_t size = space_read_code(thread->space, thread->tracee.registers.rip - sizeof bytes, bytes,
                                  sizeof bytes);
    const struct instruction_form *form = decode(bytes, size);
    return form && form->flow == FLOW_LEGACY_SYSCALL;
}

bool syscalls_read_clone(const struct space *space, const struct system_call *call,
                         struct clone_args *clone)
{
    const uint64_t *arguments = call->arguments;
    *clone = (struct clone_args){0};
    if (call->number == SYS_vfork)
        clone->flags = CLONE_VM | CLONE_VFORK;
    if (call->number == SYS_clone)
        *clone = (struct clone_args){
            .flags = arguments[0], .parent_tid = arguments[2], .child_tid = arguments[3]};
    return call->number != SYS_clone3 || memory_read(space->memory, arguments[0], clone,
                                                     CLONE_ARGS_SIZE_VER0) == CLONE_ARGS_SIZE_VER0;
}

uint64_t syscalls_clone_flags_of(const struct space *space, const struct system_call *call)
{
    struct clone_args clone;
    syscalls_read_clone(space, call, &clone);
    return clone.flags;
}

uint64_t syscalls_clone_flags(const struct thread *thread)
{
    enum { LEGACY_CLONE = 120, LEGACY_VFORK = 190 };
    const struct user_regs_struct *registers = &thread->tracee.registers;
    struct system_call call = syscalls_call_in(registers, registers->orig_rax);
    if (call.number == LEGACY_CLONE)
        return registers->rbx;
    if (call.number == LEGACY_VFORK)
        call.number = SYS_vfork;
    return syscalls_clone_flags_of(thread->space, &call);
}
