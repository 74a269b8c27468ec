/* Traced threads, their memory and their mappings. The only module that calls ptrace.
 *
 * A thread can be killed at any moment, so every request can fail. That needs no handling beyond
 * leaving the thread alone: its death arrives as a stop like any other. */
#ifndef TRACER_PROCESS_H
#define TRACER_PROCESS_H

#include "tracer/x86.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>
#include <sys/user.h>

/* Stops */

enum stop_kind {
    STOP_GONE,      /* dead and reaped */
    STOP_EXITING,   /* about to die, registers still readable */
    STOP_SIGNAL,    /* about to receive `signal` */
    STOP_INTERRUPT, /* as asked for, or new, or woken from a group stop */
    STOP_GROUP,     /* its process is stopped by job control */
    STOP_SYSCALL,   /* entering or leaving one */
    STOP_CLONE,     /* has made the thread or process `other` */
    STOP_EXEC,      /* runs a new program, and its id is now `other` */
};

struct stop {
    pid_t tid;
    enum stop_kind kind;
    int signal;      /* STOP_SIGNAL, and STOP_GONE if it was killed */
    int exit_status; /* STOP_GONE, as a shell gives it */
    pid_t other;
};

/* The stops of all traced threads, in an order that starves none of them. */
struct stop_queue {
    GQueue stops;
    unsigned tracees;  /* about how many there are */
    GQueue expected;   /* the ids of threads that are likely to stop soon */
    int64_t sweep_due; /* until then, only those are asked for a stop */
    bool owes_sweep;   /* the latest look asked only those */
    /* Or NULL. What a thread may wait for on its way to a stop: it is called while the tracer waits
     * for one, soon after each SIGCHLD, which must be blocked. */
    void (*serve)(void *context);
    void *context;
};

/* False if there is none: for now, or with `block` for ever. */
bool stop_queue_next(struct stop_queue *queue, bool block, struct stop *stop);
/* Waits for one thread's stop and keeps the others for later. */
bool stop_queue_wait_for(struct stop_queue *queue, pid_t tid, struct stop *stop);
/* Asking for any thread's stop takes the kernel as long as there are threads. With many, that is
 * done only now and then, and after stop_queue_expect_any. */
void stop_queue_expect(struct stop_queue *queue, pid_t tid);
void stop_queue_expect_any(struct stop_queue *queue);
void stop_queue_put_back(struct stop_queue *queue, const struct stop *stop);
void stop_queue_clear(struct stop_queue *queue);

/* Threads */

struct tracee {
    pid_t tid;
    bool group_stopped;
    uint64_t watching; /* debug_registers.h's: the bits of DR7 that watch data */
    /* Read by tracee_load_registers; changes are written back when the thread resumes. */
    struct user_regs_struct registers;
    struct user_regs_struct in_kernel;
};

struct vector_registers {
    unsigned count, bytes; /* 16 of 16 or 32 bytes, or with AVX-512 32 of 64 */
    unsigned mask_count;   /* 8 with AVX-512, else 0 */
    uint8_t vectors[32][64];
    uint64_t masks[8];
    uint32_t mxcsr;
    unsigned x87_top;   /* the number of the MMX register that st0 is */
    long double x87[8]; /* st0 first */
    /* As fstenv has them, with two bits of the tags for each register. */
    uint32_t x87_control, x87_status, x87_tags, x87_opcode;
    uint64_t x87_instruction, x87_operand;
    bool has_pkru;
    uint32_t pkru;
};

struct rseq_registration {
    program_address area; /* 0 if the thread has none */
    uint32_t signature;
};

/* Of Syscall User Dispatch, as ptrace has it. */
struct dispatch_configuration {
    uint64_t mode; /* 0 if it is off */
    uint64_t selector, offset, length;
};

enum resumption {
    RESUME_FREELY,
    RESUME_TO_SYSCALL,
    RESUME_TO_SKIPPED_SYSCALL, /* which is never made, and which seccomp does not see */
    RESUME_ONE_STEP,
    /* Stops again before its next instruction, having taken the signal and finished any call. */
    RESUME_TO_INTERRUPT,
    RESUME_LISTENING, /* stays in its group stop, and reports when that ends */
    RESUME_DETACHED,
};

bool tracee_load_registers(struct tracee *tracee);
bool tracee_resume(struct tracee *tracee, enum resumption how, int signal);
bool tracee_interrupt(const struct tracee *tracee);
bool tracee_get_siginfo(const struct tracee *tracee, siginfo_t *info);
bool tracee_set_siginfo(const struct tracee *tracee, const siginfo_t *info);
/* Whether a trap that the CPU raised waits behind the current stop. */
bool tracee_has_pending_trap(const struct tracee *tracee);
/* Whether any signal waits for it or its process, blocked or not. */
bool tracee_has_pending_signal(const struct tracee *tracee);
bool tracee_get_signal_mask(const struct tracee *tracee, uint64_t *mask);
bool tracee_set_signal_mask(const struct tracee *tracee, uint64_t mask);
struct rseq_registration tracee_rseq(const struct tracee *tracee);
/* Both fail before Linux 6.4. */
bool tracee_get_dispatch(const struct tracee *tracee, struct dispatch_configuration *configuration);
bool tracee_set_dispatch(const struct tracee *tracee, struct dispatch_configuration configuration);
bool tracee_get_vector_registers(const struct tracee *tracee, struct vector_registers *registers);
/* Ignores x87_top, which x87_status holds too. */
bool tracee_set_vector_registers(const struct tracee *tracee,
                                 const struct vector_registers *registers);
bool tracee_is_64_bit(const struct tracee *tracee);

/* The kernel's private error numbers, which it turns into a restart or into EINTR. */
enum { RESTART_SYS = 512, RESTART_ALWAYS, RESTART_UNLESS_HANDLED, RESTART_BLOCK = 516 };

/* Whether these are the registers of a system call that was interrupted and may start again. */
bool syscall_is_restarting(const struct user_regs_struct *registers);

static inline uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

/* What /proc says of a thread. */
struct thread_status {
    pid_t process, tracer;
    uid_t user;            /* the effective one */
    uint64_t capabilities; /* the permitted ones */
    char state;
    unsigned sandboxes; /* how many seccomp filters it is under; strict mode is one */
    bool is_strict, has_shadow_stack;
    uint64_t pending, ignored, caught; /* a signal_bit each */
};

bool thread_status_read(pid_t tid, struct thread_status *status);
/* Its state as `ps` shows it, but 'R' too while it is only about to sleep, and 'X' if it
 * has gone. */
char thread_resting_state(pid_t tid);
/* Whether it has the user and the capabilities that optally has. */
bool thread_status_has_own_rights(const struct thread_status *status);
/* How many of its sandboxes optally is not under itself. */
unsigned thread_status_own_sandboxes(const struct thread_status *status);
/* Its command line, which is empty if it cannot be read. The caller frees it with g_strfreev. */
char **process_arguments(pid_t pid);
/* How many microseconds it has waited for a CPU so far; 0 if the kernel does not say. */
int64_t thread_run_delay(pid_t tid);
/* Likewise, how many it has run. */
int64_t thread_cpu_time(pid_t tid);
/* Its name in the kernel; empty once it has gone. The caller frees it. */
char *thread_name(pid_t tid);
/* Our own copy of one of its descriptors, or -1. */
int process_copy_descriptor(pid_t pid, int fd);
/* Whether it has a file open that is some process's memory in /proc. */
bool process_has_memory_open(pid_t pid);
/* The process's argv[0], or its name. The caller frees it. */
char *process_command(pid_t pid);
/* The link in /proc to one of its descriptors. The caller frees it. */
char *thread_descriptor_link(pid_t tid, int fd);
/* A value of the auxiliary vector, or 0. */
uint64_t process_auxiliary_value(pid_t pid, uint64_t type);
/* Whether it would have other privileges than it has, were it not traced. */
bool process_lost_privileges(pid_t pid);

/* Starting and attaching */

/* Fails unless /proc belongs to our PID namespace. In another's, our ids name strangers. */
bool process_check_proc(GError **error);

struct launch {
    char *const *argv;
    bool keep_aslr;
    const sigset_t *signal_mask; /* for the program */
    bool fixes_layout;           /* with process_fix_layout */
    bool aslr_refused;           /* a result */
};

/* The kernel puts mappings below the room that the stack's limit needs at an exec. This sets that
 * limit so that they lie below FIXED_LAYOUT_TOP, unless the program has or may have too much or too
 * little stack for that. Returns the limits to put back after the exec. */
struct rlimit process_fix_layout(pid_t pid);
#define FIXED_LAYOUT_TOP ((UINT64_C(1) << 47) - (UINT64_C(1) << 30) - PAGE_BYTES)

/* Returns the new process in its STOP_EXEC, or 0. It is killed if optally dies. */
pid_t process_launch(struct launch *launch, struct stop_queue *queue, GError **error);
/* Seizes and interrupts every thread. Returns their ids (pid_t), or NULL. */
GArray *process_attach(pid_t pid, GError **error);

/* Memory */

struct mapping {
    program_address start, end;
    uint64_t offset, inode;
    bool readable, writable, executable, shared;
    char *path; /* or a name such as [vdso], or empty */
};

/* An address space. It stays readable when the thread that it was opened through has gone. */
struct memory;

struct memory *memory_open(pid_t pid, GError **error);
void memory_close(struct memory *memory);
/* Returns how many bytes could be read. Both ignore page protection. */
size_t memory_read(const struct memory *memory, program_address address, void *buffer, size_t size);
/* False if it cannot be read, or does not end within `size` bytes. */
bool memory_read_string(const struct memory *memory, program_address address, char *text,
                        size_t size);
/* The listener, or NULL, is told before each memory_write. */
typedef void write_listener(void *context, program_address address, size_t size);
void memory_listen(struct memory *memory, write_listener *listener, void *context);
bool memory_write(const struct memory *memory, program_address address, const void *bytes,
                  size_t size);
/* Tells for each page of a mapped file whether the process may have its own copy of it. */
void memory_find_private_pages(const struct memory *memory, program_address start, size_t count,
                               bool *is_private);
/* A GArray of struct mapping in ascending order; empty once the process has gone. */
GArray *memory_mappings(const struct memory *memory);
/* The same for those that overlap [start, end), in time that does not grow with the others. NULL if
 * one has a name, or the kernel cannot tell. */
GArray *memory_anonymous_mappings(const struct memory *memory, program_address start,
                                  program_address end);
/* The mappings can only be read while the thread that they were opened through exists. This goes
 * over to another thread that has the same memory. */
void memory_reopen_mappings(struct memory *memory, pid_t tid);
/* Whether the private mapping at this address is or has been writable. True if in doubt. */
bool memory_was_writable(pid_t pid, program_address address);
/* Opens the file behind a mapping as thread `tid` sees it, or returns -1. */
int mapping_open(const struct mapping *mapping, pid_t tid);

/* Seccomp filters, each a GArray of struct sock_filter */

/* That of the struct sock_fprog at this address, or NULL. */
GArray *seccomp_filter_at(const struct memory *memory, program_address address);
/* 0 is the oldest. NULL past the newest, and unless optally is an administrator under no filter. */
GArray *seccomp_filter_of(const struct tracee *tracee, unsigned index);
bool seccomp_filter_reads_address(const GArray *filter);
/* Whether all let this call through, from a `syscall` that ends at `behind`. */
bool seccomp_filters_allow(const GPtrArray *filters, long number, const uint64_t arguments[6],
                           program_address behind);

/* Making a stopped thread do something for us */

/* What the program has set up to judge its system calls, which may kill it for one of ours. */
enum sandbox {
    SANDBOX_NONE,
    SANDBOX_SUSPENDED,
    SANDBOX_KNOWN_FILTERS,
    SANDBOX_UNKNOWN_FILTERS,
    SANDBOX_CLOSED,
};

/* The thread must be between instructions, with no signal about to be delivered. It runs with all
 * signals blocked, and injection_end leaves it in an interrupt stop as it was. */
struct injection {
    struct tracee *tracee;
    struct stop_queue *queue;
    const struct memory *memory; /* NULL will do for system calls that need no scratch */
    program_address syscall_instruction;
    bool launched;            /* the thread descends from a process_launch */
    const GPtrArray *filters; /* those that the program is known to have installed */
    bool may_dispatch;        /* it is known to use Syscall User Dispatch */

    struct user_regs_struct saved_registers;
    uint64_t saved_mask;
    program_address scratch; /* INJECTION_SCRATCH_BYTES that the calls may use */
    uint8_t saved_scratch[160];
    struct dispatch_configuration saved_dispatch;
    enum sandbox sandbox;
    bool is_interrupted; /* its latest stop is an interrupt stop of ours */
    bool lost;           /* the thread died */
};

enum { INJECTION_SCRATCH_BYTES = sizeof((struct injection *)0)->saved_scratch };

void injection_begin(struct injection *injection);
/* Returns the result, or minus an error number: EPERM if the sandbox may not allow it. */
int64_t injection_syscall(struct injection *injection, long number, const uint64_t arguments[6]);
struct injected_call {
    long number;
    uint64_t arguments[6];
    uint64_t result; /* that it must have */
};

/* Executable memory that the program shares with us. */
struct injection_room {
    program_address address;
    uint8_t *view;
    size_t size;
};

/* Makes these calls with one stop for all, until one has another result. Returns how many had
 * theirs. The thread must be in no sandbox of its own. */
size_t injection_syscalls(struct injection *injection, const struct injected_call *calls,
                          size_t count, struct injection_room room);
/* Calls a function without arguments; false if it faulted. */
bool injection_call(struct injection *injection, program_address function, uint64_t *result);
void injection_end(struct injection *injection);

#endif
