#include "cache_pool.h"
#include "contexts.h"
#include "core/syscalls.h"
#include "dbt/cache/dormant.h"
#include "dbt/cache/pages.h"
#include "fast_space.h"
#include "lifetime.h"
#include "scope/hooks.h"
#include "sharing.h"
#include "write_guard.h"

enum { MOST_CACHES = 48, MOST_METADATA_BYTES = 192 << 20, LARGE_METADATA_BYTES = 8 << 20 };

struct pooled {
    struct cache *cache;
    const struct known_object *program;
    bool is_forked; /* a shell's children run other code than it does */
};

struct cache_pool {
    GArray *caches; /* struct pooled, the oldest first */
    size_t metadata_bytes;
};

bool cache_pool_wants(const struct cache *cache, const struct thread *thread)
{
    bool has_successors =
        g_hash_table_size(thread->engine->threads) > 1 || syscalls_is_in_exec(thread);
    return has_successors && sharing_is_possible(cache, thread);
}

static struct pooled *pooled_at(const struct cache_pool *pool, guint index)
{
    return &g_array_index(pool->caches, struct pooled, index);
}

static struct cache *remove_cache(struct cache_pool *pool, guint index)
{
    struct cache *cache = pooled_at(pool, index)->cache;
    pool->metadata_bytes -= cache->metadata_bytes;
    g_array_remove_index(pool->caches, index);
    return cache;
}

static void forget_hooked_pages(struct cache *cache)
{
    for (const struct hook *hook = hooks_next(cache->space, 0); hook;
         hook = hooks_next(cache->space, hook->address + 1))
        pages_forget(cache, (struct address_range){hook->address, hook->address + 1});
}

static bool is_large_and_unproven(const struct cache *cache)
{
    return cache->metadata_bytes - cache->inherited_bytes >
           MAX(cache->inherited_bytes, LARGE_METADATA_BYTES);
}

/* When a browser ends, it leaves many large caches that nothing will take. So of those that one
 * process has mostly filled by itself, a program keeps the largest. */
static void drop_smaller_twin(struct cache_pool *pool)
{
    guint last = pool->caches->len - 1;
    const struct pooled *newest = pooled_at(pool, last);
    for (guint i = 0; is_large_and_unproven(newest->cache) && i < last; i++) {
        const struct pooled *twin = pooled_at(pool, i);
        if (twin->program != newest->program || !is_large_and_unproven(twin->cache))
            continue;
        cache_discard(remove_cache(
            pool, twin->cache->metadata_bytes < newest->cache->metadata_bytes ? i : last));
        return;
    }
}

void cache_pool_add(struct cache *cache)
{
    const struct space *space = cache->space;
    struct engine *engine = space->engine;
    if (!engine->cache_pool) {
        engine->cache_pool = g_new0(struct cache_pool, 1);
        engine->cache_pool->caches = g_array_new(false, false, sizeof(struct pooled));
    }
    struct cache_pool *pool = engine->cache_pool;
    const struct code_range *program = space_find_code(space, space->entry);
    write_guard_close(cache);
    forget_hooked_pages(cache);
    dormant_keep_all(cache);
    areas_forget(&cache->areas, space);
    g_ptr_array_set_size(cache->spaces, 0);
    cache->space = NULL;
    g_array_append_vals(
        pool->caches, (&(struct pooled){cache, program ? program->known : NULL, space->is_forked}),
        1);
    pool->metadata_bytes += cache->metadata_bytes;
    drop_smaller_twin(pool);
    while (pool->caches->len > MOST_CACHES || pool->metadata_bytes > MOST_METADATA_BYTES)
        cache_discard(remove_cache(pool, 0));
}

/* A process that went over to a shared cache has left one with little more than its start. */
static bool is_better(const struct pooled *one, const struct pooled *other,
                      const struct space *space)
{
    return one->is_forked != other->is_forked
               ? one->is_forked == space->is_forked
               : one->cache->metadata_bytes > 2 * other->cache->metadata_bytes;
}

/* The pool's length if none fits. Another program's cache has only libraries to offer, so it is
 * taken only when it is about to be discarded. */
static guint choose(const struct cache_pool *pool, const struct space *space)
{
    const struct code_range *program = space_find_code(space, space->entry);
    const struct code_range *first =
        space_find_code(space, ((struct thread *)space->threads->pdata[0])->tracee.registers.rip);
    guint count = pool->caches->len, best = count;
    for (guint i = count; program && i-- > 0;) {
        const struct pooled *pooled = pooled_at(pool, i);
        if (pooled->program != program->known || !dormant_has(pooled->cache, program))
            continue;
        if (best == count || is_better(pooled, pooled_at(pool, best), space))
            best = i;
    }
    return best == count && count == MOST_CACHES && first &&
                   dormant_has(pooled_at(pool, 0)->cache, first)
               ? 0
               : best;
}

static void move_in(struct cache *cache, struct space *space, const GArray *avoided)
{
    g_ptr_array_add(cache->spaces, space);
    cache->space = space;
    cache->avoided = avoided;
    cache->inherited_bytes = cache->metadata_bytes;
    dormant_settle(cache);
    for (guint i = 0; cache->dormant->len > 0 && i < cache->contexts->len; i++)
        contexts_forget_calls(cache->contexts->pdata[i]);
    forget_hooked_pages(cache);
    statistic_add(cache->diagnostics, CACHE_REUSES, 1);
    LOG(cache->diagnostics, LOG_CACHE, "process %d takes over a cache", space->pid);
}

struct cache *cache_pool_take(struct thread *thread, const GArray *avoided)
{
    struct cache_pool *pool = thread->engine->cache_pool;
    if (!pool || avoided->len > 0)
        return NULL;
    guint index = choose(pool, thread->space);
    if (index == pool->caches->len || !sharing_is_possible(pooled_at(pool, index)->cache, thread))
        return NULL;
    struct cache *cache = remove_cache(pool, index);
    if (!cache_map_missing_areas(cache, thread)) {
        cache_discard(cache);
        return NULL;
    }
    move_in(cache, thread->space, avoided);
    return cache;
}

void cache_pool_free(struct engine *engine)
{
    g_autofree struct cache_pool *pool = g_steal_pointer(&engine->cache_pool);
    if (!pool)
        return;
    while (pool->caches->len > 0)
        cache_discard(remove_cache(pool, pool->caches->len - 1));
    g_array_unref(pool->caches);
}
