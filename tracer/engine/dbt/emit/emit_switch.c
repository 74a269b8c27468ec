/* Keeps track of which stack the open call is on, by the rules of fibers.h and goroutines.h. Only
 * a switch that may resume a call needs the tracer. */
#include "emit.h"
#include "scope/fibers.h"
#include "scope/goroutines.h"

static void put_zero(struct code *code, int32_t offset)
{
    asm_set(code, GPR_RCX, 0);
    asm_store(code, offset, GPR_RCX);
}

/* rcx = rsp - g.stack.lo, or g.stack.hi - rsp - 1. */
static void put_distance_from_bound(struct code *code, enum variant variant, uint8_t bound)
{
    asm_load(code, GPR_RCX, FRAME(variant, goroutine));
    ASM(code, MOV_RCX_FROM_RCX, bound);
    asm_not(code, GPR_RCX);
    asm_add(code, GPR_RCX, GPR_RSP, GPR_RCX, 1);
    if (bound == G_STACK_HIGH)
        asm_not(code, GPR_RCX);
}

/* Leaves rcx zero if rsp is on the goroutine's stack. */
static void put_stack_test(struct code *code, enum variant variant)
{
    put_distance_from_bound(code, variant, G_STACK_LOW);
    asm_keep_sign_of_rcx(code);
    uint8_t *below = asm_skip_far_unless_rcx_zero(code);
    put_distance_from_bound(code, variant, G_STACK_HIGH);
    asm_keep_sign_of_rcx(code);
    asm_land_far(code, below);
}

void emit_adopt_call(struct emitter *emitter, enum variant variant)
{
    struct code *code = &emitter->code;
    int32_t offset = goroutines_tls_offset(emitter->cache->space);
    asm_store(code, FRAME(variant, entry_rsp), GPR_RSP);
    put_zero(code, FRAME(variant, left_at));
    if (!offset)
        return;
    ASM(code, MOV_RCX_FROM_FS);
    asm_u32(code, (uint32_t)offset);
    asm_store(code, FRAME(variant, goroutine), GPR_RCX);
    uint8_t *none = asm_skip_far_if_rcx_zero(code);
    put_distance_from_bound(code, variant, G_STACK_HIGH);
    asm_add_constant(code, GPR_RCX, GPR_RCX, 1);
    asm_store(code, FRAME(variant, depth), GPR_RCX);
    put_stack_test(code, variant);
    uint8_t *on_stack = asm_skip_if_rcx_zero(code);
    put_zero(code, FRAME(variant, goroutine));
    asm_land(code, on_stack);
    asm_land_far(code, none);
}

void emit_goroutine_check(struct emitter *emitter)
{
    struct code *code = &emitter->code;
    emit_spill(emitter, GPR_RCX);
    ASM(code, MOV_RCX_FROM_RSP, GOGO_ARGUMENT);
    ASM(code, MOV_RCX_FROM_RCX, GOBUF_G);
    ASM(code, MOVZX_ECX_CH);
    ASM(code, MOVZX_ECX_FROM_GS_RCX);
    asm_u32(code, (uint32_t)COMMON(suspended_goroutines));
    emit_exit_unless_rcx_zero(emitter, EXIT_TO_TRACER);
    emit_restore(emitter, GPR_RCX);
}

/* entry_rsp = on the goroutine's stack ? g.stack.hi - depth : FRAME_OUT_OF_SIGHT */
static void put_locate_frame(struct code *code, enum variant variant)
{
    put_stack_test(code, variant);
    uint8_t *on_stack = asm_skip_if_rcx_zero(code);
    asm_set(code, GPR_RCX, FRAME_OUT_OF_SIGHT);
    uint8_t *located = asm_skip(code);
    asm_land(code, on_stack);
    asm_load(code, GPR_RCX, FRAME(variant, goroutine));
    ASM(code, MOV_RCX_FROM_RCX, G_STACK_HIGH);
    asm_load(code, GPR_R11, FRAME(variant, depth));
    asm_not(code, GPR_R11);
    asm_add(code, GPR_RCX, GPR_RCX, GPR_R11, 1);
    asm_land(code, located);
    asm_store(code, FRAME(variant, entry_rsp), GPR_RCX);
}

/* if (!left_at) left_at = rsp_before;
 * if (rsp + RESUMPTION_SLACK >= left_at && rsp <= entry_rsp) left_at = 0; */
static void put_follow_open_call(struct code *code, enum variant variant)
{
    asm_load(code, GPR_RCX, FRAME(variant, left_at));
    uint8_t *had_left = asm_skip_far_unless_rcx_zero(code);
    asm_load(code, GPR_RCX, CONTEXT(rsp_before));
    asm_store(code, FRAME(variant, left_at), GPR_RCX);
    asm_land_far(code, had_left);
    put_rsp_at_least(code, RESUMPTION_SLACK, FRAME(variant, left_at));
    uint8_t *below = asm_skip_far_unless_rcx_zero(code);
    put_rsp_at_most(code, 0, FRAME(variant, entry_rsp));
    uint8_t *above = asm_skip_far_unless_rcx_zero(code);
    put_zero(code, FRAME(variant, left_at));
    asm_land_far(code, below);
    asm_land_far(code, above);
}

static void emit_fiber_check(struct emitter *emitter)
{
    enum variant variant = emitter->graph->entry.variant;
    struct code *code = &emitter->code;
    put_rsp_at_least(code, -SWITCH_DISTANCE, CONTEXT(rsp_before));
    uint8_t *far_up = asm_skip_if_rcx_zero(code);
    put_rsp_at_least(code, SWITCH_DISTANCE, CONTEXT(rsp_before));
    uint8_t *near = asm_skip_far_if_rcx_zero(code);
    asm_land(code, far_up);
    put_rsp_at_least(code, -1, COMMON(highest_suspended_frame));
    emit_exit_unless_rcx_zero(emitter, EXIT_TO_TRACER);
    if (variant_has_frame(variant))
        put_follow_open_call(code, variant);
    asm_land_far(code, near);
}

void emit_rsp_load(struct emitter *emitter, const struct ir_instruction *instruction)
{
    struct code *code = &emitter->code;
    asm_store(code, CONTEXT(rsp_before), GPR_RSP);
    emitter->state.pending_fixup = RSP_LOADED;
    emit_instruction(emitter, instruction);
    emit_position(emitter, instruction->at + instruction->form->length);
    emit_spill(emitter, GPR_RCX);
    emit_spill(emitter, GPR_R11);
    enum variant variant = emitter->graph->entry.variant;
    uint8_t *located = NULL;
    if (variant_has_frame(variant) && emitter->cache->space->scope->go_switch) {
        asm_load(code, GPR_RCX, FRAME(variant, goroutine));
        uint8_t *no_goroutine = asm_skip_far_if_rcx_zero(code);
        put_locate_frame(code, variant);
        located = asm_skip_far(code);
        asm_land_far(code, no_goroutine);
    }
    emit_fiber_check(emitter);
    if (located)
        asm_land_far(code, located);
    emitter->state.pending_fixup = NO_FIXUP;
    emit_translation_entry(emitter);
}
