/* What launching and attaching have in common. */
#ifndef PROCESS_OPTIONS_H
#define PROCESS_OPTIONS_H

#include <sys/ptrace.h>

enum {
    TRACE_OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                    PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT,
    LAUNCH_OPTIONS = TRACE_OPTIONS | PTRACE_O_EXITKILL,
};

/* Yama's ptrace_scope, or 0 without Yama. */
int ptrace_scope(void);

#endif
