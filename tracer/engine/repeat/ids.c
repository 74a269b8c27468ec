#include "ids.h"
#include "call_edits.h"
#include "core/syscalls.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum { HIGHEST_REAL_ID = 1 << 22, FIRST_STRANGER = 4500001, FIRST_OWN = 5000001, INIT = 1 };
enum { NONE = -1 };

enum place { IN_ARGUMENT, IN_RESULT, READ_FROM_MEMORY, WRITTEN_TO_MEMORY };

static const struct id_use {
    long number;
    enum place place;
    int argument; /* that holds it, or points at it */
    size_t offset;
    int selector; /* the argument that must have `command`, or NONE */
    unsigned command;
} uses[] = {
#define ARGUMENT(name, index)                                                                      \
    {                                                                                              \
        SYS_##name, IN_ARGUMENT, index, 0, NONE, 0                                                 \
    }
#define RESULT(name)                                                                               \
    {                                                                                              \
        SYS_##name, IN_RESULT, 0, 0, NONE, 0                                                       \
    }
    ARGUMENT(kill, 0),
    ARGUMENT(tkill, 0),
    ARGUMENT(tgkill, 0),
    ARGUMENT(tgkill, 1),
    ARGUMENT(rt_sigqueueinfo, 0),
    ARGUMENT(rt_tgsigqueueinfo, 0),
    ARGUMENT(rt_tgsigqueueinfo, 1),
    ARGUMENT(wait4, 0),
    ARGUMENT(waitid, 1),
    ARGUMENT(pidfd_open, 0),
    ARGUMENT(getpgid, 0),
    ARGUMENT(getsid, 0),
    ARGUMENT(setpgid, 0),
    ARGUMENT(setpgid, 1),
    ARGUMENT(sched_getparam, 0),
    ARGUMENT(sched_setparam, 0),
    ARGUMENT(sched_getscheduler, 0),
    ARGUMENT(sched_setscheduler, 0),
    ARGUMENT(sched_getattr, 0),
    ARGUMENT(sched_setattr, 0),
    ARGUMENT(sched_rr_get_interval, 0),
    ARGUMENT(getpriority, 1),
    ARGUMENT(setpriority, 1),
    ARGUMENT(ioprio_get, 1),
    ARGUMENT(ioprio_set, 1),
    ARGUMENT(prlimit64, 0),
    ARGUMENT(process_vm_readv, 0),
    ARGUMENT(process_vm_writev, 0),
    ARGUMENT(ptrace, 1),
    ARGUMENT(perf_event_open, 1),
    ARGUMENT(get_robust_list, 0),
    ARGUMENT(kcmp, 0),
    ARGUMENT(kcmp, 1),
    ARGUMENT(move_pages, 0),
    ARGUMENT(migrate_pages, 0),
    RESULT(fork),
    RESULT(vfork),
    RESULT(clone),
    RESULT(clone3),
    RESULT(wait4),
    RESULT(set_tid_address),
    RESULT(getppid),
    RESULT(getpgrp),
    RESULT(getpgid),
    RESULT(getsid),
    RESULT(setsid),
#undef ARGUMENT
#undef RESULT
    {SYS_prctl, IN_ARGUMENT, 1, 0, 0, PR_SET_PTRACER},
    {SYS_fcntl, IN_ARGUMENT, 2, 0, 1, F_SETOWN},
    {SYS_fcntl, IN_RESULT, 0, 0, 1, F_GETOWN},
    {SYS_fcntl, READ_FROM_MEMORY, 2, offsetof(struct f_owner_ex, pid), 1, F_SETOWN_EX},
    {SYS_fcntl, WRITTEN_TO_MEMORY, 2, offsetof(struct f_owner_ex, pid), 1, F_GETOWN_EX},
    {SYS_fcntl, WRITTEN_TO_MEMORY, 2, offsetof(struct flock, l_pid), 1, F_GETLK},
    {SYS_ioctl, READ_FROM_MEMORY, 2, 0, 1, TIOCSPGRP},
    {SYS_ioctl, WRITTEN_TO_MEMORY, 2, 0, 1, TIOCGPGRP},
    {SYS_ioctl, WRITTEN_TO_MEMORY, 2, 0, 1, TIOCGSID},
    {SYS_getsockopt, WRITTEN_TO_MEMORY, 3, offsetof(struct ucred, pid), 2, SO_PEERCRED},
    {SYS_capget, READ_FROM_MEMORY, 0, sizeof(uint32_t), NONE, 0},
    {SYS_capset, READ_FROM_MEMORY, 0, sizeof(uint32_t), NONE, 0},
    {SYS_timer_create, READ_FROM_MEMORY, 1, offsetof(struct sigevent, _sigev_un._tid), NONE, 0},
};

void ids_init(struct repeat *repeat)
{
    repeat->tasks = g_ptr_array_new_with_free_func(g_free);
    repeat->strangers = g_ptr_array_new_with_free_func(g_free);
    repeat->tasks_by_real_id = g_hash_table_new(NULL, NULL);
}

void ids_clear(struct repeat *repeat)
{
    g_ptr_array_unref(repeat->tasks);
    g_ptr_array_unref(repeat->strangers);
    g_hash_table_unref(repeat->tasks_by_real_id);
}

static struct task *add_task(struct repeat *repeat, GPtrArray *list, pid_t first_id, pid_t real)
{
    struct task *task = g_new(struct task, 1);
    *task = (struct task){.id = first_id + (pid_t)list->len, .real = real};
    g_ptr_array_add(list, task);
    g_hash_table_insert(repeat->tasks_by_real_id, GINT_TO_POINTER(real), task);
    return task;
}

static struct task *find_any(const struct repeat *repeat, pid_t id)
{
    if (id <= HIGHEST_REAL_ID)
        return g_hash_table_lookup(repeat->tasks_by_real_id, GINT_TO_POINTER(id));
    const GPtrArray *list = id >= FIRST_OWN ? repeat->tasks : repeat->strangers;
    guint index = (guint)(id - (id >= FIRST_OWN ? FIRST_OWN : FIRST_STRANGER));
    return index < list->len ? list->pdata[index] : NULL;
}

struct task *ids_find(const struct repeat *repeat, pid_t id)
{
    struct task *task = find_any(repeat, id);
    return task && task->id >= FIRST_OWN ? task : NULL;
}

void ids_name_thread(struct thread *thread, bool is_new)
{
    struct repeat *repeat = repeat_of(thread);
    pid_t tid = thread->tracee.tid;
    thread->repeat->task =
        is_new ? add_task(repeat, repeat->tasks, FIRST_OWN, tid) : find_any(repeat, tid);
    thread->repeat->process = find_any(repeat, thread->process->pid);
}

pid_t ids_real(const struct repeat *repeat, pid_t id)
{
    pid_t sign = id < 0 && id != INT_MIN ? -1 : 1;
    const struct task *task = sign * id > HIGHEST_REAL_ID ? find_any(repeat, sign * id) : NULL;
    return task ? sign * task->real : id;
}

pid_t ids_virtual(struct repeat *repeat, pid_t real)
{
    if (real < -HIGHEST_REAL_ID || real > HIGHEST_REAL_ID || ABS(real) <= INIT)
        return real;
    const struct task *task = find_any(repeat, ABS(real));
    if (!task)
        task = add_task(repeat, repeat->strangers, FIRST_STRANGER, ABS(real));
    return real < 0 ? -task->id : task->id;
}

void ids_follow_clone(const struct thread *child, const struct thread *parent)
{
    struct system_call call =
        syscalls_call_in(&parent->tracee.registers, parent->tracee.registers.orig_rax);
    struct clone_args clone;
    syscalls_read_clone(parent->space, &call, &clone);
    const pid_t *id = &child->repeat->task->id;
    if (clone.flags & CLONE_PARENT_SETTID)
        write_to(parent, clone.parent_tid, id, sizeof *id);
    if (clone.flags & CLONE_CHILD_SETTID)
        write_to(child, clone.child_tid, id, sizeof *id);
}

static bool applies(const struct id_use *use, const struct system_call *call)
{
    return use->number == call->number &&
           (use->selector == NONE || (unsigned)call->arguments[use->selector] == use->command) &&
           (call->number != SYS_getsockopt || (int)call->arguments[1] == SOL_SOCKET);
}

bool ids_are_in(const struct repeat *repeat, const struct system_call *call)
{
    for (const struct id_use *use = uses; use < uses + G_N_ELEMENTS(uses); use++) {
        pid_t id = (pid_t)call->arguments[use->argument];
        if (applies(use, call) && (use->place != IN_ARGUMENT || ids_real(repeat, id) != id))
            return true;
    }
    return false;
}

void ids_enter_call(struct thread *thread)
{
    const struct system_call *call = &thread->syscall;
    for (const struct id_use *use = uses; use < uses + G_N_ELEMENTS(uses); use++) {
        uint64_t argument = call->arguments[use->argument];
        pid_t id = (pid_t)argument;
        if (!applies(use, call))
            continue;
        if (use->place == IN_ARGUMENT)
            call_set_argument(thread, use->argument, (uint64_t)ids_real(repeat_of(thread), id));
        if (use->place == READ_FROM_MEMORY &&
            read_from(thread, argument + use->offset, &id, sizeof id))
            call_edit_memory(thread, argument + use->offset,
                             &(pid_t){ids_real(repeat_of(thread), id)}, sizeof id);
    }
}

void ids_leave_call(struct thread *thread)
{
    const struct system_call *call = &thread->syscall;
    int64_t result = syscall_result(thread);
    for (const struct id_use *use = uses; use < uses + G_N_ELEMENTS(uses); use++) {
        program_address address = call->arguments[use->argument] + use->offset;
        pid_t id = 0;
        if (result < 0 || !applies(use, call))
            continue;
        if (use->place == IN_RESULT)
            thread_registers(thread)->rax = (uint64_t)ids_virtual(repeat_of(thread), (pid_t)result);
        if (use->place == WRITTEN_TO_MEMORY && read_from(thread, address, &id, sizeof id))
            write_to(thread, address, &(pid_t){ids_virtual(repeat_of(thread), id)}, sizeof id);
    }
}

int64_t answer_getpid(struct thread *thread, G_GNUC_UNUSED const struct system_call *call)
{
    return thread->repeat->process->id;
}

int64_t answer_gettid(struct thread *thread, G_GNUC_UNUSED const struct system_call *call)
{
    return thread->repeat->task->id;
}
