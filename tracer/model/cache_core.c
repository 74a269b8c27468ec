#include "cache_core.h"

G_GNUC_NO_INLINE void core_serve_requests(struct core *core)
{
    const size_t ways = core->shared->ll.ways;
    const struct request *end = core->requests + core->request_count;
    for (const struct request *request = core->requests; request < end; request++) {
        if (G_LIKELY(request->set[0] == request->line) ||
            !last_cache_misses_in(request->set, ways, request->line))
            continue;
        request->touch->misses.last_level += core->counts && request->clock != core->latest_ll_miss;
        core->latest_ll_miss = request->clock;
    }
    core->request_count = 0;
}

static inline void request_line(struct core *core, uint64_t line, struct touch *touch,
                                uint64_t clock)
{
    uint64_t *set = last_cache_set(&core->shared->ll, line);
    __builtin_prefetch(set);
    core->requests[core->request_count++] = (struct request){set, line, touch, clock};
    if (core->request_count == MOST_REQUESTS)
        core_serve_requests(core);
}

G_GNUC_NO_INLINE static void request_lines(struct core *core, uint64_t first, uint64_t last,
                                           struct touch *touch, uint64_t clock)
{
    for (uint64_t line = first; line <= last; line++)
        request_line(core, line, touch, clock);
    core_count_miss(core, touch, true);
}

/* Each way ends in its only call, so that no register need be saved. */
__attribute__((always_inline)) static inline void pass_on(struct core *core, program_address first,
                                                          program_address last, struct touch *touch,
                                                          uint64_t clock)
{
    unsigned bits = core->shared->ll.line_bits;
    if (G_UNLIKELY(first >> bits != last >> bits || touch->misses.first_level == 0)) {
        request_lines(core, first >> bits, last >> bits, touch, clock);
    } else {
        touch->misses.first_level += core->counts;
        request_line(core, first >> bits, touch, clock);
    }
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
        pass_on(core, first, last, touch, cache->clock);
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

/* Most wrong probes are one miss of one line, which is settled from the probe's own address. */
void core_make_touches(struct core *core, const struct probe *probe)
{
    program_address first = core->record[probe->word] + probe->offset,
                    last = first + probe->last_byte;
    uint64_t bit = first & CODE_BIT;
    struct first_cache *cache = bit ? &core->i1 : &core->d1;
    if (!probe->is_touch || (first ^ last) >> USUAL_LINE_BITS || cache->ways != USUAL_WAYS) {
        make_each_touch(core, probe);
        return;
    }
    bool missed = false;
    cache->clock = core->clock++;
    core->guesses[guess_index(first)] =
        first_cache_use_in(cache, USUAL_WAYS, first >> USUAL_LINE_BITS, &missed);
    if (missed)
        pass_on(core, (first ^ bit) - probe->lead, last ^ bit, touch_behind(probe, probe->touch),
                cache->clock);
}
