#include "tracer/unwind.h"

#include "dwarf_expression.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>

/* What a function must give back to its caller as it found it. */
enum {
    PRESERVED_GPRS =
        1 << GPR_RBX | 1 << GPR_RBP | 1 << GPR_R12 | 1 << GPR_R13 | 1 << GPR_R14 | 1 << GPR_R15
};

struct unwind_cache {
    Dwfl *dwfl;
    char *mappings; /* as they were when `dwfl` read them */

    const struct unwind_request *request;
    GArray *frames;
    bool skips_first; /* libdw begins with the last of `frames` */
    bool lacks_table; /* the last of `frames` does */
};

static struct stack_frame *last_frame(const struct unwind_cache *cache)
{
    return &g_array_index(cache->frames, struct stack_frame, cache->frames->len - 1);
}

static pid_t next_thread(Dwfl *dwfl, void *cache, void **thread)
{
    if (*thread)
        return 0;
    *thread = cache;
    return dwfl_pid(dwfl);
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *cache)
{
    (void)dwfl;
    const struct unwind_request *request = ((const struct unwind_cache *)cache)->request;
    return request->read_memory(request->context, address, word, sizeof *word);
}

static bool set_registers(Dwfl_Thread *thread, void *cache)
{
    const struct stack_frame *frame = last_frame(cache);
    Dwarf_Word values[GPR_COUNT + 1] = {[GPR_COUNT] = frame->place};
    for (size_t i = 0; i < GPR_COUNT; i++)
        values[i] = frame->gprs[dwarf_gprs[i]];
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

static bool find_rules(Dwfl *dwfl, struct stack_frame *frame)
{
    Dwfl_Module *module = dwfl_addrmodule(dwfl, frame->place);
    Dwarf_Addr bias = 0;
    Dwarf_Frame *rules = NULL;
    Dwarf_CFI *table = dwfl_module_eh_cfi(module, &bias);
    if (dwarf_cfi_addrframe(table, frame->place - bias, &rules) != 0) {
        table = dwfl_module_dwarf_cfi(module, &bias);
        if (dwarf_cfi_addrframe(table, frame->place - bias, &rules) != 0)
            return false;
    }
    dwarf_frame_info(rules, NULL, NULL, &frame->is_signal_frame);
    free(rules);
    return true;
}

/* Returns whether to go on. */
static bool add_frame(struct unwind_cache *cache, struct stack_frame frame)
{
    cache->lacks_table = false;
    if (cache->frames->len > 0) {
        struct stack_frame *callee = last_frame(cache);
        /* Only a signal leads to another stack; anything else that goes down is garbage. */
        if (!callee->is_signal_frame &&
            frame.gprs[GPR_RSP] < callee->gprs[GPR_RSP] + (frame.pc == callee->pc))
            return false;
        callee->frame_address = frame.gprs[GPR_RSP];
    }
    if (cache->frames->len == cache->request->most_frames)
        return false;
    cache->lacks_table = !find_rules(cache->dwfl, &frame) && cache->request->guess_caller;
    g_array_append_val(cache->frames, frame);
    return true;
}

static int add_found_frame(Dwfl_Frame *state, void *context)
{
    struct unwind_cache *cache = context;
    if (cache->skips_first) {
        cache->skips_first = false;
        return DWARF_CB_OK;
    }
    /* libdw's defaults lose rbx where a function has not touched it. */
    const struct stack_frame *callee = last_frame(cache);
    struct stack_frame frame = {.known_gprs = callee->known_gprs & PRESERVED_GPRS};
    memcpy(frame.gprs, callee->gprs, sizeof frame.gprs);
    bool is_interrupted = false;
    if (!dwfl_frame_pc(state, &frame.pc, &is_interrupted))
        return DWARF_CB_ABORT;
    frame.place = is_interrupted ? frame.pc : frame.pc - 1;
    for (unsigned i = 0; i < GPR_COUNT; i++)
        if (dwfl_frame_reg(state, i, &frame.gprs[dwarf_gprs[i]]) == 0)
            frame.known_gprs |= 1U << dwarf_gprs[i];
    if (!callee->is_signal_frame)
        frame.known_gprs &= PRESERVED_GPRS | 1U << GPR_RSP;
    return add_frame(cache, frame) && !cache->lacks_table ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static bool add_guessed_frame(struct unwind_cache *cache)
{
    struct stack_frame frame = *last_frame(cache);
    if (!cache->request->guess_caller(cache->request->context, &frame))
        return false;
    frame.place = frame.pc - 1;
    frame.known_gprs &= 1U << GPR_RSP | 1U << GPR_RBP;
    return add_frame(cache, frame);
}

/* Many a sound stack ends in an error, so the frames found until then are the answer. */
static GArray *follow_stack(struct unwind_cache *cache, const struct unwind_request *request)
{
    cache->request = request;
    cache->frames = g_array_new(FALSE, FALSE, sizeof(struct stack_frame));
    struct stack_frame first = {.pc = request->pc, .place = request->pc, .known_gprs = UINT16_MAX};
    memcpy(first.gprs, request->gprs, sizeof first.gprs);
    for (bool goes_on = add_frame(cache, first); goes_on;) {
        if (cache->lacks_table) {
            goes_on = add_guessed_frame(cache);
        } else {
            cache->skips_first = true;
            dwfl_getthread_frames(cache->dwfl, dwfl_pid(cache->dwfl), add_found_frame, cache);
            goes_on = cache->lacks_table;
        }
    }
    return g_steal_pointer(&cache->frames);
}

static struct unwind_cache *cache_new(pid_t pid, const char *mappings)
{
    static const Dwfl_Callbacks file_callbacks = {
        .find_elf = dwfl_linux_proc_find_elf,
        .find_debuginfo = find_no_debug_file,
    };
    static const Dwfl_Thread_Callbacks thread_callbacks = {
        .next_thread = next_thread,
        .memory_read = read_word,
        .set_initial_registers = set_registers,
    };
    struct unwind_cache *cache = g_new0(struct unwind_cache, 1);
    cache->mappings = g_strdup(mappings);
    Dwfl *dwfl = cache->dwfl = dwfl_begin(&file_callbacks);
    if (dwfl && dwfl_linux_proc_report(dwfl, pid) == 0 && dwfl_report_end(dwfl, NULL, NULL) == 0 &&
        dwfl_attach_state(dwfl, NULL, pid, &thread_callbacks, cache))
        return cache;
    unwind_cache_free(cache);
    return NULL;
}

void unwind_cache_free(struct unwind_cache *cache)
{
    if (!cache)
        return;
    dwfl_end(cache->dwfl);
    g_free(cache->mappings);
    g_free(cache);
}

GArray *unwind_stack(const struct unwind_request *request, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", request->pid);
    g_autofree char *mappings = NULL;
    g_file_get_contents(path, &mappings, NULL, NULL);
    struct unwind_cache *own = NULL;
    struct unwind_cache **cache = request->cache ? request->cache : &own;
    if (!*cache || g_strcmp0((*cache)->mappings, mappings) != 0) {
        unwind_cache_free(*cache);
        *cache = cache_new(request->pid, mappings);
    }
    GArray *frames = *cache ? follow_stack(*cache, request) : NULL;
    unwind_cache_free(own);
    if (!frames)
        fail(error, "cannot unwind process %d: its mapped files cannot be read; is it still alive?",
             request->pid);
    return frames;
}
