#include "translate.h"
#include "../core.h"
#include "counter_pass.h"
#include "emit.h"
#include "links.h"
#include "pages.h"
#include "promotion.h"
#include "register_pass.h"

enum { COUNTER_RESERVE = 2 * PATH_MAX_BLOCKS };

static bool has_room(struct cache *cache, const struct arena *arena)
{
    cache->full |= !arena_has_room(arena) || cache->counters > COUNTER_CAPACITY - COUNTER_RESERVE;
    return !cache->full;
}

/* Tallies rely on every segment counting its own runs. */
static bool can_be_hot(const struct cache *cache, const struct path *path)
{
    return path->counter_count > 0 && !path->is_hot && !path->can_change &&
           path->steps[0].form->flow != FLOW_SYSCALL && !cache->mode.tallies;
}

static void emit_body(struct emitter *emitter)
{
    const struct path *path = emitter->path;
    if (path->size > 0) {
        emit_path(emitter);
        return;
    }
    unsigned kinds = path_hooks_at(emitter->cache, path->entry);
    if (kinds) {
        emit_gate(emitter, kinds);
    } else {
        emitter->draft.is_odd = true;
        emit_exit(emitter, EXIT_TO_STEPPER, 0);
    }
}

struct fragment *translate_path(struct cache *cache, struct arena *arena, struct path *path,
                                enum entrances entrances)
{
    static struct emitter emitter;
    if (!has_room(cache, arena))
        return NULL;
    links_prepare_lookup(cache, path->entry.variant);
    if (cache->mode.inline_gates)
        links_prepare_lookup(cache, VARIANT_IDLE);
    if (path->size > 0 && path->entry.variant != VARIANT_IDLE)
        place_counters(path);
    if (path->is_hot && !cache->space->engine->options.observer)
        place_restores(path);

    emitter_begin(&emitter, cache, arena, path);
    emit_entrances(&emitter, entrances);
    emit_body(&emitter);
    emitter.draft.can_be_hot = can_be_hot(cache, path);
    struct fragment *fragment = emitter_finish(&emitter);
    promotion_watch(cache, fragment);
    pages_add_fragment(cache, fragment);
    links_publish(cache, fragment);
    return fragment;
}

struct fragment *translate(struct cache *cache, struct wish wish, struct thread *thread)
{
    static struct path path;
    struct fragment *known = cache_find(cache, wish.entry);
    if (known && (known->landing || !wish.landing))
        return known;
    program_address address = wish.entry.address & ~PAST_HOOK;
    if (!space_require_code(cache->space, address))
        return NULL;
    struct arena *arena = arenas_for(cache, address, thread);
    const struct code_range *range = space_find_code(cache->space, address);
    if (!arena || !range)
        return NULL;
    if (path_hooks_at(cache, wish.entry)) {
        path_begin(&path, wish.entry);
        path_leave_to(&path, address);
    } else {
        path_follow(&path, cache, range, wish.entry);
    }
    return translate_path(cache, arena, &path, wish.landing ? ENTERED_BY_LOOKUP : ENTERED_DIRECTLY);
}
