/* Facts about x86-64 under Linux: its pages, its registers and the system-call convention. */
#ifndef TRACER_X86_H
#define TRACER_X86_H

#include "tracer/base.h"

#include <sys/user.h>

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 1 << 21, RED_ZONE_BYTES = 128 };

static inline uint64_t page_of(uint64_t address)
{
    return address & -(uint64_t)PAGE_BYTES;
}
enum { SYSCALL_LENGTH = 2, TRAP_FLAG = 0x100 };

/* General registers, numbered as the hardware encodes them. */
/* clang-format off */
enum __attribute__((packed)) gpr {
    GPR_RAX, GPR_RCX, GPR_RDX, GPR_RBX, GPR_RSP, GPR_RBP, GPR_RSI, GPR_RDI,
    GPR_R8, GPR_R9, GPR_R10, GPR_R11, GPR_R12, GPR_R13, GPR_R14, GPR_R15,
    GPR_COUNT, GPR_NONE = GPR_COUNT,
};
/* clang-format on */

/* `number` is an enum gpr. */
unsigned long long *register_by_number(struct user_regs_struct *registers, unsigned number);
extern const enum gpr syscall_argument_gprs[6];
void syscall_set_arguments(struct user_regs_struct *registers, const uint64_t arguments[6]);

/* `lahf; seto al` saves the arithmetic flags in ax without using the stack. These convert between
 * that form and rflags. */
uint16_t flags_to_ax(uint64_t rflags);
uint64_t flags_from_ax(uint64_t rflags, uint16_t ax);

#endif
