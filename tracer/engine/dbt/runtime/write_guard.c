#include "write_guard.h"
#include "dbt/cache/pages.h"
#include "fast_space.h"
#include "kernel_writes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A write costs a stop of every thread and a page's translations, which is worth so many checks.
 * The figure doubles with each write that comes too soon for the guard to have paid, and halves
 * with each other. A JIT goes on patching its hottest code now and then. */
enum { CHECKED_RUNS = 10000, MOST_DOUBLINGS = 18, PAYING_MICROSECONDS = 20000 };

/* In microseconds. System calls that come closer together cost more, by being asked about, than the
 * guard saves. It then pauses, each time for longer. */
enum {
    CALL_SPACING = 100,
    TOLERATED_BURST = 3000 * CALL_SPACING,
    FIRST_PAUSE = 500000,
    PAUSE_GROWTH = 4
};

struct page_history {
    int64_t guarded_at;
    unsigned doublings;
};

enum guard_state { GUARD_WANTED, GUARD_OPEN, GUARD_PAUSED, GUARD_REFUSED };

struct write_guard {
    enum guard_state state;
    bool is_user_mode_only;
    int64_t calls_paid_at; /* the time by which those so far would have had their spacing */
    int64_t pause, pause_end;
    int faults, ending; /* the userfaultfd, and an eventfd that ends the listener */
    pthread_t listener, tracer;
    GAsyncQueue *written;  /* pages, from the listener */
    GHashTable *histories; /* struct page_history by page */
};

bool write_guard_fails_kernel(const struct cache *cache)
{
    const struct write_guard *guard = cache->write_guard;
    return guard && guard->state == GUARD_OPEN && guard->is_user_mode_only;
}

static bool can_be_guarded(const struct cache *cache, const struct code_range *range)
{
    const struct space *space = cache->space;
    return range && range->generated && range->is_anonymous && range->is_writable &&
           !space->may_force_writes && !space->engine->options.debugging &&
           !space->engine->options.patch && !space->strategy->measures_time &&
           !(cache->write_guard && cache->write_guard->state == GUARD_REFUSED);
}

uint64_t write_guard_threshold(const struct cache *cache, const struct fragment *graph)
{
    program_address address = graph->entry.address & ~PAST_HOOK;
    if (!can_be_guarded(cache, space_find_code(cache->space, address)))
        return 0;
    const struct page_history *history =
        cache->write_guard
            ? g_hash_table_lookup(cache->write_guard->histories, GSIZE_TO_POINTER(page_of(address)))
            : NULL;
    uint64_t runs = cache->diagnostics->test_hooks.all_hot ? 1 : CHECKED_RUNS;
    return runs << (history ? history->doublings : 0);
}

static struct page_history *history_of(const struct write_guard *guard, program_address page)
{
    struct page_history *history = g_hash_table_lookup(guard->histories, GSIZE_TO_POINTER(page));
    if (!history) {
        history = g_new0(struct page_history, 1);
        g_hash_table_insert(guard->histories, GSIZE_TO_POINTER(page), history);
    }
    return history;
}

static void note_write(struct page_history *history)
{
    bool has_paid = g_get_monotonic_time() - history->guarded_at >= PAYING_MICROSECONDS;
    if (has_paid ? history->doublings > 0 : history->doublings < MOST_DOUBLINGS)
        history->doublings += has_paid ? -1 : 1;
}

static bool protect(const struct write_guard *guard, program_address page, bool is_protected)
{
    struct uffdio_writeprotect request = {{page, PAGE_BYTES},
                                          is_protected ? UFFDIO_WRITEPROTECT_MODE_WP : 0};
    return ioctl(guard->faults, UFFDIO_WRITEPROTECT, &request) == 0;
}

static void guard_page(struct cache *cache, const struct code_range *range, program_address page)
{
    const struct write_guard *guard = cache->write_guard;
    struct address_range whole = range->addresses;
    struct uffdio_register request = {{whole.start, whole.end - whole.start},
                                      .mode = UFFDIO_REGISTER_MODE_WP};
    uint8_t byte;
    /* Only a page that is present can be protected, and reading makes it so. */
    if (!range_contains(whole, page) || pages_is_stable(cache, range, page) ||
        (guard->is_user_mode_only &&
         kernel_writes_may_reach(cache->space, range_at(page, PAGE_BYTES))) ||
        memory_read(cache->space->memory, page, &byte, 1) != 1 ||
        ioctl(guard->faults, UFFDIO_REGISTER, &request) != 0 || !protect(guard, page, true))
        return;
    g_tree_insert(cache->guarded_pages, GSIZE_TO_POINTER(page), NULL);
    history_of(guard, page)->guarded_at = g_get_monotonic_time();
    pages_forget(cache, (struct address_range){page, page + PAGE_BYTES});
    statistic_add(cache->diagnostics, GUARDED_PAGES, 1);
    LOG(cache->diagnostics, LOG_CACHE, "the page at %#" PRIx64 " is guarded", page);
}

static void ask_for_guard(struct cache *cache)
{
    struct write_guard *guard = cache->write_guard;
    if (!guard) {
        cache->write_guard = g_new(struct write_guard, 1);
        *cache->write_guard = (struct write_guard){
            GUARD_WANTED, .faults = -1, .ending = -1, .written = g_async_queue_new(),
            .histories = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
        interrupt_space(cache->space);
    } else if (guard->state == GUARD_PAUSED && g_get_monotonic_time() >= guard->pause_end) {
        guard->state = GUARD_OPEN;
        interrupt_space(cache->space);
    }
}

void write_guard_add(struct cache *cache, const struct fragment *graph)
{
    const struct code_range *range =
        space_find_code(cache->space, graph->entry.address & ~PAST_HOOK);
    if (!can_be_guarded(cache, range))
        return;
    ask_for_guard(cache);
    const struct block *first = &graph->blocks[0];
    if (cache->write_guard->state != GUARD_OPEN)
        return;
    guard_page(cache, range, page_of(first->address));
    guard_page(cache, range, page_of(first->address + first->size + INSTRUCTION_MAX_LENGTH));
}

/* The tracer cannot wait for a descriptor and for stops, so a thread does that for it. */
static void *listen_for_writes(void *data)
{
    struct write_guard *guard = data;
    struct pollfd files[] = {{guard->faults, .events = POLLIN}, {guard->ending, .events = POLLIN}};
    while (poll(files, G_N_ELEMENTS(files), -1) < 0 || !files[1].revents) {
        struct uffd_msg message;
        if (read(guard->faults, &message, sizeof message) != sizeof message)
            continue;
        g_async_queue_push(guard->written,
                           GSIZE_TO_POINTER(page_of(message.arg.pagefault.address)));
        pthread_kill(guard->tracer, SIGCHLD);
    }
    return NULL;
}

/* A thread may be in the middle of a retired copy, and the writer is sure to stop before it runs
 * on. */
static void release_page(struct cache *cache, program_address page)
{
    const struct write_guard *guard = cache->write_guard;
    void *key = GSIZE_TO_POINTER(page);
    if (g_tree_remove(cache->guarded_pages, key)) {
        note_write(history_of(guard, page));
        pages_forget(cache, (struct address_range){page, page + PAGE_BYTES});
        interrupt_space(cache->space);
        statistic_add(cache->diagnostics, GUARDED_WRITES, 1);
        LOG(cache->diagnostics, LOG_CACHE, "the guarded page at %#" PRIx64 " is written", page);
    }
    if (!protect(guard, page, false))
        ioctl(guard->faults, UFFDIO_WAKE, &(struct uffdio_range){page, PAGE_BYTES});
}

bool write_guard_serve(struct cache *cache)
{
    bool any = false;
    for (void *page;
         cache->write_guard && (page = g_async_queue_try_pop(cache->write_guard->written));
         any = true)
        release_page(cache, GPOINTER_TO_SIZE(page));
    return any;
}

static void serve_every_space(void *context)
{
    const GPtrArray *spaces = ((const struct engine *)context)->spaces;
    for (guint i = 0; i < spaces->len; i++) {
        const struct fast_space *fast = fast_state(spaces->pdata[i]);
        if (fast && fast->cache)
            write_guard_serve(fast->cache);
    }
}

/* The first guarded page among these addresses, or 0. */
static program_address first_guarded(const struct cache *cache, struct address_range addresses)
{
    GTreeNode *node =
        g_tree_lower_bound(cache->guarded_pages, GSIZE_TO_POINTER(page_of(addresses.start)));
    program_address page = node ? GPOINTER_TO_SIZE(g_tree_node_key(node)) : 0;
    return page < addresses.end ? page : 0;
}

void write_guard_release(struct cache *cache, struct address_range addresses)
{
    for (program_address page; (page = first_guarded(cache, addresses));)
        release_page(cache, page);
}

void write_guard_note_call(struct cache *cache)
{
    struct write_guard *guard = cache->write_guard;
    int64_t now = g_get_monotonic_time();
    guard->calls_paid_at = MAX(guard->calls_paid_at, now) + CALL_SPACING;
    if (guard->calls_paid_at - now < TOLERATED_BURST)
        return;
    write_guard_release(cache, EVERYWHERE);
    guard->state = GUARD_PAUSED;
    guard->pause = MAX(PAUSE_GROWTH * guard->pause, FIRST_PAUSE);
    guard->pause_end = now + guard->pause;
    interrupt_space(cache->space);
    LOG(cache->diagnostics, LOG_CACHE, "process %d makes too many system calls to be guarded",
        cache->space->pid);
}

/* The tracer would wait for itself. */
static void allow_own_write(void *cache, program_address address, size_t size)
{
    write_guard_release(cache, range_at(address, size));
}

static int make_userfaultfd(struct write_guard *guard, struct thread *thread)
{
    const uint64_t flags = O_CLOEXEC | O_NONBLOCK;
    struct injection injection = thread_begin_injection(thread);
    int64_t theirs = injection_syscall(&injection, SYS_userfaultfd, (uint64_t[6]){flags});
    guard->is_user_mode_only = theirs == -EPERM && kernel_writes_are_foreseeable(thread->space);
    if (guard->is_user_mode_only)
        theirs = injection_syscall(&injection, SYS_userfaultfd,
                                   (uint64_t[6]){flags | UFFD_USER_MODE_ONLY});
    int ours = theirs < 0 ? -1 : process_copy_descriptor(thread->process->pid, (int)theirs);
    if (theirs >= 0)
        injection_syscall(&injection, SYS_close, (uint64_t[6]){theirs});
    thread_end_injection(thread, &injection);
    return ours;
}

void write_guard_open(struct cache *cache, struct thread *thread)
{
    struct write_guard *guard = cache->write_guard;
    if (!guard || guard->state != GUARD_WANTED)
        return;
    guard->state = GUARD_REFUSED;
    guard->faults = make_userfaultfd(guard, thread);
    guard->ending = eventfd(0, EFD_CLOEXEC);
    guard->tracer = pthread_self();
    struct uffdio_api api = {UFFD_API, .features = UFFD_FEATURE_PAGEFAULT_FLAG_WP};
    if (guard->faults < 0 || guard->ending < 0 || ioctl(guard->faults, UFFDIO_API, &api) != 0 ||
        pthread_create(&guard->listener, NULL, listen_for_writes, guard) != 0)
        return;
    guard->state = GUARD_OPEN;
    memory_listen(cache->space->memory, allow_own_write, cache);
    thread->engine->stops.serve = serve_every_space;
    thread->engine->stops.context = thread->engine;
    if (guard->is_user_mode_only)
        interrupt_space(cache->space);
}

void write_guard_remove(struct cache *cache, struct address_range addresses)
{
    for (program_address page; (page = first_guarded(cache, addresses));) {
        g_tree_remove(cache->guarded_pages, GSIZE_TO_POINTER(page));
        pages_forget(cache, (struct address_range){page, page + PAGE_BYTES});
        protect(cache->write_guard, page, false);
    }
}

void write_guard_close(struct cache *cache)
{
    struct write_guard *guard = cache->write_guard;
    if (!guard)
        return;
    if (guard->state == GUARD_OPEN || guard->state == GUARD_PAUSED) {
        write_guard_remove(cache, EVERYWHERE);
        memory_listen(cache->space->memory, NULL, NULL);
        eventfd_write(guard->ending, 1);
        pthread_join(guard->listener, NULL);
    }
    if (guard->faults >= 0)
        close(guard->faults);
    if (guard->ending >= 0)
        close(guard->ending);
    g_async_queue_unref(guard->written);
    g_hash_table_unref(guard->histories);
    g_clear_pointer(&cache->write_guard, g_free);
}
