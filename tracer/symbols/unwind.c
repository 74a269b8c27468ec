#include "tracer/unwind.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>

/* The registers in the order of their DWARF numbers. The pc follows them. */
static const enum gpr dwarf_order[GPR_COUNT] = {
    GPR_RAX, GPR_RDX, GPR_RCX, GPR_RBX, GPR_RSI, GPR_RDI, GPR_RBP, GPR_RSP,
    GPR_R8,  GPR_R9,  GPR_R10, GPR_R11, GPR_R12, GPR_R13, GPR_R14, GPR_R15,
};

struct unwinding {
    const struct unwind_request *request;
    Dwfl *dwfl;
    GArray *frames;
};

static pid_t next_thread(Dwfl *dwfl, void *unwinding, void **thread)
{
    if (*thread)
        return 0;
    *thread = unwinding;
    return dwfl_pid(dwfl);
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)dwfl;
    const struct unwind_request *request = ((const struct unwinding *)context)->request;
    return request->read_memory(request->context, address, word, sizeof *word);
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct unwind_request *request = ((const struct unwinding *)context)->request;
    Dwarf_Word values[GPR_COUNT + 1] = {[GPR_COUNT] = request->pc};
    for (size_t i = 0; i < GPR_COUNT; i++)
        values[i] = request->gprs[dwarf_order[i]];
    return dwfl_thread_state_registers(thread, 0, G_N_ELEMENTS(values), values);
}

/* Unwind tables are in the objects themselves, and libdw's own search may go to the network. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *path, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base;
    (void)path, (void)link, (void)checksum, (void)found;
    return -1;
}

static bool is_signal_trampoline(Dwfl *dwfl, program_address address)
{
    Dwarf_Addr bias = 0;
    Dwarf_CFI *table = dwfl_module_eh_cfi(dwfl_addrmodule(dwfl, address), &bias);
    Dwarf_Frame *rules = NULL;
    bool is_signal = false;
    if (table && dwarf_cfi_addrframe(table, address - bias, &rules) == 0)
        dwarf_frame_info(rules, NULL, NULL, &is_signal);
    free(rules);
    return is_signal;
}

static bool read_frame(Dwfl *dwfl, Dwfl_Frame *state, struct stack_frame *frame)
{
    bool is_interrupted = false;
    if (!dwfl_frame_pc(state, &frame->pc, &is_interrupted))
        return false;
    frame->place = is_interrupted ? frame->pc : frame->pc - 1;
    frame->is_signal_frame = is_signal_trampoline(dwfl, frame->place);
    for (unsigned i = 0; i < GPR_COUNT; i++)
        if (dwfl_frame_reg(state, i, &frame->gprs[dwarf_order[i]]) == 0)
            frame->known_gprs |= 1U << dwarf_order[i];
    return true;
}

static int add_frame(Dwfl_Frame *state, void *context)
{
    struct unwinding *unwinding = context;
    GArray *frames = unwinding->frames;
    struct stack_frame frame = {0};
    if (!read_frame(unwinding->dwfl, state, &frame))
        return DWARF_CB_ABORT;
    if (frames->len > 0) {
        struct stack_frame *callee = &g_array_index(frames, struct stack_frame, frames->len - 1);
        /* Only a signal leads to another stack; anything else that goes down is garbage. */
        if (!callee->is_signal_frame &&
            frame.gprs[GPR_RSP] < callee->gprs[GPR_RSP] + (frame.pc == callee->pc))
            return DWARF_CB_ABORT;
        callee->frame_address = frame.gprs[GPR_RSP];
    }
    if (frames->len == unwinding->request->most_frames)
        return DWARF_CB_ABORT;
    g_array_append_val(frames, frame);
    return DWARF_CB_OK;
}

static bool attach(struct unwinding *unwinding)
{
    static const Dwfl_Thread_Callbacks callbacks = {
        .next_thread = next_thread,
        .memory_read = read_word,
        .set_initial_registers = set_registers,
    };
    Dwfl *dwfl = unwinding->dwfl;
    pid_t pid = unwinding->request->pid;
    return dwfl && dwfl_linux_proc_report(dwfl, pid) == 0 &&
           dwfl_report_end(dwfl, NULL, NULL) == 0 &&
           dwfl_attach_state(dwfl, NULL, pid, &callbacks, unwinding);
}

GArray *unwind_stack(const struct unwind_request *request, GError **error)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_linux_proc_find_elf,
        .find_debuginfo = find_no_debug_file,
    };
    struct unwinding unwinding = {.request = request, .dwfl = dwfl_begin(&callbacks)};
    if (attach(&unwinding)) {
        unwinding.frames = g_array_new(FALSE, FALSE, sizeof(struct stack_frame));
        /* Many a sound stack ends in an error, so the frames found so far are the answer. */
        dwfl_getthread_frames(unwinding.dwfl, request->pid, add_frame, &unwinding);
    } else {
        fail(error, "cannot unwind process %d: its mapped files cannot be read; is it still alive?",
             request->pid);
    }
    dwfl_end(unwinding.dwfl);
    return unwinding.frames;
}
