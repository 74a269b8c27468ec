#include "tracer/x86.h"

enum { LAHF_FLAGS = 0xd5, OVERFLOW_BIT = 11 };

unsigned long long *register_by_number(struct user_regs_struct *registers, unsigned number)
{
    unsigned long long *const all[] = {
        &registers->rax, &registers->rcx, &registers->rdx, &registers->rbx,
        &registers->rsp, &registers->rbp, &registers->rsi, &registers->rdi,
        &registers->r8,  &registers->r9,  &registers->r10, &registers->r11,
        &registers->r12, &registers->r13, &registers->r14, &registers->r15,
    };
    return all[number];
}

const enum gpr syscall_argument_gprs[6] = {GPR_RDI, GPR_RSI, GPR_RDX, GPR_R10, GPR_R8, GPR_R9};

void syscall_set_arguments(struct user_regs_struct *registers, const uint64_t arguments[6])
{
    for (size_t i = 0; i < G_N_ELEMENTS(syscall_argument_gprs); i++)
        *register_by_number(registers, syscall_argument_gprs[i]) = arguments[i];
}

uint16_t flags_to_ax(uint64_t rflags)
{
    return (uint16_t)((rflags & LAHF_FLAGS) << 8 | (rflags >> OVERFLOW_BIT & 1));
}

uint64_t flags_from_ax(uint64_t rflags, uint16_t ax)
{
    rflags &= ~(uint64_t)(LAHF_FLAGS | 1U << OVERFLOW_BIT);
    return rflags | (ax >> 8 & LAHF_FLAGS) | (ax & 1U) << OVERFLOW_BIT;
}
