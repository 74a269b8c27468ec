#include "cache_core.h"

G_GNUC_NO_INLINE void core_serve_requests(struct core *core)
{
    const struct last_cache ll = core->shared->ll;
    for (size_t i = 0; i < core->request_count; i++) {
        const struct request *request = &core->requests[i];
        core_count_miss(core, request->touch);
        request->touch->misses.last_level +=
            last_cache_misses(&ll, request->first, request->last) & core->counts;
    }
    core->request_count = 0;
}

static inline void pass_on(struct core *core, program_address first, program_address last,
                           struct touch *touch)
{
    const struct last_cache *ll = &core->shared->ll;
    __builtin_prefetch(last_cache_set(ll, first >> ll->line_bits));
    core->requests[core->request_count++] = (struct request){first, last, touch};
    if (core->request_count == MOST_REQUESTS)
        core_serve_requests(core);
}

__attribute__((always_inline)) static inline void
make_touch(struct core *core, struct touch *touch, program_address first, program_address last)
{
    struct first_cache *cache = touch->kind == TOUCH_FETCH ? &core->i1 : &core->d1;
    uint64_t bit = touch->kind == TOUCH_FETCH ? CODE_BIT : 0;
    bool missed = false;
    if (G_LIKELY(core->is_usual)) {
        for (uint64_t line = (first | bit) >> USUAL_LINE_BITS;
             line <= (last | bit) >> USUAL_LINE_BITS; line++)
            core->guesses[guess_index(line << USUAL_LINE_BITS)] =
                first_cache_use(cache, line, &missed);
    } else {
        missed = first_cache_misses(cache, first | bit, last | bit);
    }
    if (missed)
        pass_on(core, first, last, touch);
}

/* How many accesses of the span, from that at `address` on, lie wholly in its line. At least 1. */
static uint64_t accesses_in_line(const struct first_cache *cache, const struct stream_span *span,
                                 program_address address)
{
    uint64_t line = UINT64_C(1) << cache->line_bits;
    uint64_t before = address % line;
    if (before + span->size > line || span->stride == 0)
        return 1;
    uint64_t room = span->stride > 0 ? line - before - span->size : before;
    return 1 + room / (uint64_t)ABS(span->stride);
}

/* The spans take turns. Rounds that stay in the lines of the one before can only hit. */
static void run_in_turn(struct core *core, struct touch *touches, const struct stream_span *spans,
                        size_t count)
{
    for (uint64_t round = 0; round < spans[0].count;) {
        uint64_t alike = count <= core->d1.ways ? UINT64_MAX : 1;
        for (const struct stream_span *span = spans; span < spans + count; span++) {
            program_address address = span->address + round * (uint64_t)span->stride;
            make_touch(core, &touches[span->writes], address, address + span->size - 1);
            alike = MIN(alike, accesses_in_line(&core->d1, span, address));
        }
        round += alike;
    }
}

G_GNUC_NO_INLINE static void run_irregular(struct core *core, struct touch *touches,
                                           const stream_word *record)
{
    struct stream_span spans[STREAM_MAX_SPANS];
    size_t count = stream_spans(touches->block, record, spans);
    size_t together = touches->block->instructions[0].form->repeats ? count : 1;
    for (size_t i = 0; i < count; i += together)
        run_in_turn(core, touches, spans + i, together);
}

G_GNUC_NO_INLINE static void make_each_touch(struct core *core, const struct probe *probe)
{
    struct touch *touch = touch_behind(probe, probe->touch);
    core->i1.clock = core->d1.clock = core->clock;
    if (probe->touch_count == 0)
        run_irregular(core, touch, core->record);
    for (const struct touch *end = touch + probe->touch_count; touch < end; touch++) {
        program_address first = core->record[touch->word] + touch->offset;
        make_touch(core, touch, first, first + touch->last_byte);
    }
    core->clock = MAX(core->i1.clock, core->d1.clock);
}

/* Most wrong probes are one miss of one line, which is settled without reading the touch. */
void core_make_touches(struct core *core, const struct probe *probe)
{
    program_address first = core->record[probe->word] + probe->offset,
                    last = first + probe->last_byte;
    struct first_cache *cache = probe->fetches ? &core->i1 : &core->d1;
    if (!probe->is_touch || (first ^ last) >> USUAL_LINE_BITS || cache->ways != USUAL_WAYS) {
        make_each_touch(core, probe);
        return;
    }
    bool missed = false;
    cache->clock = core->clock++;
    core->guesses[guess_index(first)] =
        first_cache_use_in(cache, USUAL_WAYS, first >> USUAL_LINE_BITS, &missed);
    uint64_t bit = probe->fetches ? CODE_BIT : 0;
    if (missed)
        pass_on(core, first ^ bit, last ^ bit, touch_behind(probe, probe->touch));
}
