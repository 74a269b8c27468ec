/* Traced threads and processes.
 *
 * Whenever a thread is stopped, its registers are the program's own and nothing is half counted.
 * Everything outside the strategies relies on that. */
#ifndef CORE_THREAD_H
#define CORE_THREAD_H

#include "tracer/decode.h"
#include "tracer/process.h"

/* One program in one process; exec makes a new one. */
struct process {
    pid_t pid;
    uint32_t profile_index;
    unsigned threads, most_threads;
    bool left_out; /* a child that is only traced because it shares its parent's memory */
    /* Whether the program ignores SIGTRAP. Our own traps make the kernel forget that. */
    bool ignores_trap, trap_action_known;
    unsigned guarded_threads;
};

/* What a thread was resumed to do, which gives its next stop a meaning. */
enum resume_state {
    THREAD_STOPPED,
    THREAD_NATIVE,           /* runs its own code, unobserved */
    THREAD_WATCHED,          /* runs its own code, to a breakpoint or a system call */
    THREAD_IN_CACHE,         /* runs the fast engine's copy */
    THREAD_STEPPING,         /* runs one instruction */
    THREAD_ENTERING_SYSCALL, /* enters a system call */
    THREAD_IN_SYSCALL,
    THREAD_DELIVERING, /* takes a signal, and stops before its next instruction */
    THREAD_SETTLING,   /* stops again before its next instruction */
    THREAD_LISTENING,  /* is stopped by job control */
    THREAD_DYING,
};

/* The instruction that a thread is being stepped over. */
struct step {
    program_address address;
    const struct instruction_form *form; /* NULL if it cannot be decoded */
    uint8_t bytes[2 * INSTRUCTION_MAX_LENGTH];
    size_t available;
    enum resumption how;
    bool to_breakpoint;
    bool stands_still;     /* that breakpoint is on the instruction itself */
    uint32_t hidden_state; /* the bits of eax that an xsave or xrstor must not see */
    uint32_t lifted; /* a bit for each patch, by its distance from PATCH_MAX_SIZE before address */
};

struct system_call {
    long number; /* -1 if its entry was not seen */
    uint64_t arguments[6];
    program_address rsp;
    bool in_progress, is_vfork;
    int refusal; /* the error that optally makes it fail with, or 0 */
};

/* The clock of a system call, which goes on over restarts. In microseconds, or 0 if unknown. */
struct wait {
    int64_t started, deadline;
    int result_at_deadline;
    bool woken;      /* by optally, at the deadline */
    bool is_virtual; /* a layer keeps its timeout */
};

/* What transfers.h knows of the system call that a thread has just left. */
struct transfer {
    bool may_be_cut;
    bool was_stopped; /* on its way out, which is what cuts a call short */
    uint64_t judged;  /* how much it had moved when its clock was last looked at */
    /* While a piece runs in its place: */
    bool in_piece, piece_starts_over;
    struct user_regs_struct registers;
};

struct trap_guard {
    bool active;
    bool blocked; /* the program has SIGTRAP blocked */
    bool holding, resent;
    siginfo_t held;
};

/* What must be known again when the handler with this frame returns to `rip`. */
struct signal_frame {
    program_address context, rip;
    bool restarts_syscall, hook_passed;
};

enum { REMEMBERED_FRAMES = 16 };

struct signal_state {
    int due;       /* the signal that it is stopped for, or 0 */
    bool reported; /* a debugger has been told of it */
    struct signal_frame frames[REMEMBERED_FRAMES];
    unsigned next_frame;
    program_address alternate_stack, alternate_stack_size;
};

/* The critical section of a restartable sequence. */
struct critical_section {
    program_address start, end, abort;
};

/* A strategy may be built on another. Each keeps its state at its own depth, the lower at 0. */
enum { STRATEGY_DEPTHS = 2 };

struct thread {
    struct tracee tracee;
    struct engine *engine;
    struct process *process;
    struct space *space;
    uint32_t profile_index;
    unsigned number; /* in order of birth */

    /* These three change only through the functions of thread_state.c. */
    enum resume_state resume_state;
    bool must_step;   /* the next instruction is the stepper's */
    bool hook_passed; /* the layers have had their turn at rip */

    struct user_regs_struct before; /* as it was resumed */
    bool ready;                     /* is in the engine's queue of threads to resume */
    bool ended;                     /* runs no more; freed once nothing can refer to it */
    bool in_trap_stop;              /* a STOP_INTERRUPT or STOP_GROUP */
    bool needs_trap_stop;
    bool missed_stop;    /* its registers could not be read at the last one */
    bool ran_natively;   /* so it may have system calls behind it that were not seen */
    bool leaving_kernel; /* a signal that is pending now comes before its next instruction */
    bool lends_memory, borrows_memory; /* of vfork.h */

    struct critical_section section;
    struct step step;
    struct system_call syscall;
    struct wait wait;
    struct transfer transfer;
    struct trap_guard guard;
    struct signal_state signals;
    bool has_budget; /* it may complete only `budget` more instructions */
    uint64_t budget;
    uint64_t completed; /* its instructions, counted or not; exact only in a repeatable run */
    uint64_t turn_end;  /* the value that `completed` must not pass, or 0 */

    /* The state of the layers and the strategies, which the core cannot look into. */
    struct thread_scope *scope;
    struct thread_control *control;
    struct thread_stream *stream;
    struct thread_repeat *repeat;
    void *strategy_state[STRATEGY_DEPTHS];
};

/* Reference-counted: release it with g_rc_box_release. */
struct process *process_new(struct engine *engine, pid_t pid, bool left_out);
/* Adds a thread that is on its way to a stop. */
struct thread *thread_new(struct engine *engine, pid_t tid);
void thread_join(struct thread *thread, struct process *process, struct space *space);
/* Collects its counts and takes it out of its process and space. */
void thread_leave(struct thread *thread);
void thread_end(struct thread *thread);

/* Queues a stopped thread for thread_advance. */
void thread_make_ready(struct thread *thread);
/* Decides how a stopped thread goes on, and resumes it unless it has to wait for another. */
void thread_advance(struct thread *thread);

/* Does nothing unless the thread is stopped. */
void thread_resume(struct thread *thread, enum resume_state resume_state, enum resumption how,
                   int signal);
/* Sends a thread on whose stop came too early to mean anything. It keeps its `before`. */
void thread_resume_again(struct thread *thread, enum resume_state resume_state,
                         enum resumption how);
/* For a caller that resumes the tracee itself. */
void thread_note_resumed(struct thread *thread, enum resume_state resume_state);
/* The thread has reported a stop. Returns what it had been resumed to do. */
enum resume_state thread_note_stop(struct thread *thread);
/* The thread cannot be resumed, and has only its end left to report. */
void thread_note_dying(struct thread *thread);
/* The thread is at a new instruction, where the layers have yet to act. */
void thread_arrive(struct thread *thread);
/* After a free run: the same, unless rip is where it was. */
void thread_arrive_if_moved(struct thread *thread);
void thread_pass_hook(struct thread *thread);
void thread_require_step(struct thread *thread, bool is_required);

/* Calls the strategy's `before_kernel_writes`. */
void thread_expect_kernel_writes(struct thread *thread);

/* Prepares an injection in a thread that is between instructions. */
struct injection thread_begin_injection(struct thread *thread);
void thread_end_injection(struct thread *thread, struct injection *injection);

static inline bool thread_is_stopped(const struct thread *thread)
{
    return thread->resume_state == THREAD_STOPPED;
}

static inline bool thread_runs_freely(const struct thread *thread)
{
    return thread->resume_state == THREAD_NATIVE || thread->resume_state == THREAD_WATCHED ||
           thread->resume_state == THREAD_IN_CACHE;
}

/* The last instructions of a turn are stepped by every engine, so that a layer can look at them. */
enum { STEPPED_AT_TURN_END = 48 };

/* How many instructions it may complete without the stepper; UINT64_MAX if there is no limit. */
static inline uint64_t thread_allowance(const struct thread *thread)
{
    uint64_t budget = thread->has_budget ? thread->budget : UINT64_MAX;
    uint64_t used = thread->completed + STEPPED_AT_TURN_END;
    return thread->turn_end ? MIN(budget, thread->turn_end - MIN(thread->turn_end, used)) : budget;
}

static inline struct user_regs_struct *thread_registers(struct thread *thread)
{
    return &thread->tracee.registers;
}

#endif
