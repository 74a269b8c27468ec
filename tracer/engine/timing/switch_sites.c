#include "switch_sites.h"

#include "scope/fibers.h"
#include "tracer/encodings.h"

#include <string.h>

enum { LONGEST_EPILOGUE = 128 };

/* A cheap filter before decoding: mov, lea or xchg with rsp, or a pop of it after another pop.
 * Returns how far into the three bytes that instruction starts, or -1. */
static int candidate_in(const uint8_t *bytes)
{
    enum { LOW_BITS = 7, POP = 0x58, EXCHANGE_WITH_RAX = 0x90 };
    enum { REG_RSP = GPR_RSP << 3, RM_RSP = 3 << 6 | GPR_RSP };
    if ((bytes[0] & ~LOW_BITS) != PREFIX_REX_W)
        return bytes[1] == (POP | GPR_RSP) && (bytes[0] & ~LOW_BITS) == POP ? 1 : -1;
    uint8_t opcode = bytes[1];
    bool in_reg = (opcode == OPCODE_LOAD || opcode == OPCODE_LEA || opcode == OPCODE_EXCHANGE) &&
                  (bytes[2] & MODRM_REG_MASK) == REG_RSP;
    bool in_rm = (opcode == OPCODE_STORE || opcode == OPCODE_EXCHANGE) &&
                 (bytes[2] & ~MODRM_REG_MASK) == RM_RSP;
    return in_reg || in_rm || opcode == (EXCHANGE_WITH_RAX | GPR_RSP) ? 0 : -1;
}

static bool is_named(const struct instruction_form *form, const char *mnemonic)
{
    return g_str_equal(form->traits.mnemonic, mnemonic);
}

static bool sets_frame_pointer(const struct instruction_form *form, const uint8_t *bytes)
{
    static const uint8_t mov_rsp_to_rbp[] = {MOV_RBP_FROM_RSP};
    return form->length == sizeof mov_rsp_to_rbp &&
           memcmp(bytes, mov_rsp_to_rbp, sizeof mov_rsp_to_rbp) == 0;
}

/* Whether straight code leads out of the function without taking rsp from the frame pointer, which
 * it would after a variable-length array. */
static bool leaves_without_frame(const uint8_t *code, size_t size)
{
    size = MIN(size, LONGEST_EPILOGUE);
    const struct instruction_form *form;
    for (size_t at = 0; (form = decode(code + at, size - at)); at += form->length) {
        if (form->traits.branches)
            return form->flow == FLOW_RETURN || form->flow == FLOW_INDIRECT_JUMP;
        if (form->may_raise_rsp && !is_named(form, "pop") && !is_named(form, "add"))
            return false;
    }
    return false;
}

/* A function that has aligned its stack loads rsp to undo that. */
static void search_function(const uint8_t *code, size_t size, object_address start, GArray *sites)
{
    bool has_frame_pointer = false;
    const struct instruction_form *form;
    for (size_t at = 0; (form = decode(code + at, size - at)); at += form->length) {
        if (form->may_raise_rsp && is_named(form, "and"))
            return;
        has_frame_pointer |= sets_frame_pointer(form, code + at);
        size_t next = at + form->length;
        if (form->loads_rsp &&
            (!has_frame_pointer || leaves_without_frame(code + next, size - next)))
            g_array_append_val(sites, (object_address){start + at});
    }
}

static void search_segment(struct object *object, const struct code_segment *segment, GArray *sites)
{
    for (size_t at = 0; at + 2 < segment->size; at++) {
        int skipped = candidate_in(segment->bytes + at);
        if (skipped < 0)
            continue;
        size_t offset = at + (size_t)skipped;
        const struct instruction_form *form =
            decode(segment->bytes + offset, segment->size - offset);
        struct function function;
        if (!form || !form->loads_rsp ||
            !object_function_at(object, segment->address + offset, &function) ||
            function.start < segment->address)
            continue;
        size_t start = function.start - segment->address;
        size_t end = MIN(MAX(start + function.size, offset + form->length), segment->size);
        if (!fibers_is_unwinder(&function))
            search_function(segment->bytes + start, end - start, function.start, sites);
        at = end - 1;
    }
}

GArray *switch_sites_find(struct object *object)
{
    GArray *sites = g_array_new(false, false, sizeof(object_address));
    size_t count = 0;
    const struct code_segment *segments = object_code(object, &count);
    for (size_t i = 0; i < count; i++)
        search_segment(object, &segments[i], sites);
    return sites;
}
