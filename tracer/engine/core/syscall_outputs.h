/* Which of the program's memory a system call may write. */
#ifndef CORE_SYSCALL_OUTPUTS_H
#define CORE_SYSCALL_OUTPUTS_H

#include "space.h"

/* They may be empty, overlap, and hold far more than is written. */
struct syscall_outputs {
    struct address_range ranges[6];
};

/* Until the call returns, or its thread begins to end. One that is not known may write EVERYWHERE.
 */
struct syscall_outputs syscall_outputs_of(const struct space *space,
                                          const struct system_call *call);

/* The calls that let the kernel write at other times too. */
enum { LENDING_CALLS = 3 };
extern const long syscall_lending_calls[LENDING_CALLS];
/* Where one of those does; empty for any other call. */
struct address_range syscall_lent_memory(const struct space *space, const struct system_call *call);

#endif
