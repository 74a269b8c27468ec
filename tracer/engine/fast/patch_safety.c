#include "patch_safety.h"
#include "../hooks.h"
#include "assembler.h"

enum { SHORT_REACH = 132, LARGEST_FUNCTION = 1 << 22, CHUNK = 1 << 18 };

static bool is_inside(program_address hook, program_address target)
{
    return target - hook - 1 < JUMP_SIZE - 1;
}

static bool function_at(const struct code_range *range, program_address address,
                        struct address_range *function)
{
    struct named_range found;
    if (!object_symbol_at(range->known->object, address - range->bias, &found))
        return false;
    *function =
        (struct address_range){found.start + range->bias, found.start + range->bias + found.size};
    return true;
}

/* A return or another function's entry would arrive there without any branch that we could see. */
static bool covers_only_its_own(const struct space *space, const struct code_range *range,
                                program_address hook)
{
    struct address_range function;
    if (!function_at(range, hook, &function) || function.start != hook)
        return false;
    uint8_t bytes[JUMP_SIZE + INSTRUCTION_MAX_LENGTH];
    size_t size = space_read_code(space, hook, bytes, sizeof bytes);
    for (size_t at = 0; at < JUMP_SIZE;) {
        const struct instruction_form *form = decode(bytes + at, size - at);
        if (!form)
            return false;
        at += form->length;
        if (at >= JUMP_SIZE)
            break;
        struct address_range other;
        if (hooks_find(space, hook + at) ||
            (function_at(range, hook + at, &other) && other.start != hook) ||
            (form->flow != FLOW_NEXT && form->flow != FLOW_CONDITIONAL && hook + at < function.end))
            return false;
    }
    return true;
}

static bool decoded_branch_enters(const struct space *space, struct address_range code,
                                  program_address hook)
{
    size_t size = code.end - code.start + INSTRUCTION_MAX_LENGTH;
    g_autofree uint8_t *bytes = g_malloc(size);
    size = space_read_code(space, code.start, bytes, size);
    for (size_t at = 0; at < size && code.start + at < code.end;) {
        const struct instruction_form *form = decode(bytes + at, size - at);
        size_t next = at + (form ? form->length : 1);
        if (form && form->traits.branches && form->immediate_size &&
            is_inside(hook, code.start + next + instruction_immediate(form, bytes + at)))
            return true;
        at = next;
    }
    return false;
}

/* Decodes from the start of the function that the reach begins in, so as to be in step. */
static bool short_branch_enters(const struct space *space, const struct code_range *range,
                                program_address hook)
{
    struct address_range code = {MAX(hook - SHORT_REACH, range->addresses.start), hook};
    struct address_range function;
    if (function_at(range, code.start, &function) && hook - function.start < LARGEST_FUNCTION)
        code.start = function.start;
    return decoded_branch_enters(space, code, hook) ||
           decoded_branch_enters(space, (struct address_range){hook, hook + SHORT_REACH}, hook);
}

static bool enters_any(const GArray *hooks, program_address target)
{
    const program_address *addresses = (const program_address *)(void *)hooks->data;
    guint low = 0;
    for (guint high = hooks->len; high - low > 1;) {
        guint middle = (low + high) / 2;
        *(addresses[middle] < target ? &low : &high) = middle;
    }
    return is_inside(addresses[low], target);
}

/* The last opcode byte of a call, a jump or a conditional one, or a RIP-relative ModRM. */
static bool precedes_rel32(uint8_t byte)
{
    return byte == 0xe8 || byte == 0xe9 || (byte & 0xf0) == 0x80 || (byte & 0xc7) == 0x05;
}

/* Goes by bytes, without decoding: chance hits are rare, and err on the safe side. */
static bool long_branch_enters(const struct space *space, struct address_range code,
                               const GArray *hooks)
{
    program_address lowest = g_array_index(hooks, program_address, 0);
    uint64_t span = g_array_index(hooks, program_address, hooks->len - 1) + JUMP_SIZE - lowest;
    g_autofree uint8_t *bytes = g_malloc(CHUNK + REL32_SIZE);
    for (program_address start = code.start; start < code.end; start += CHUNK) {
        size_t size =
            space_read_code(space, start, bytes, MIN(CHUNK + REL32_SIZE, code.end - start));
        for (size_t at = 1; at + REL32_SIZE <= size; at++) {
            int32_t distance;
            memcpy(&distance, bytes + at, sizeof distance);
            program_address target = start + at + REL32_SIZE + distance;
            if (target - lowest < span && precedes_rel32(bytes[at - 1]) &&
                enters_any(hooks, target))
                return true;
        }
    }
    return false;
}

static bool holds_a_thread(const struct space *space, program_address hook)
{
    for (guint i = 0; i < space->threads->len; i++) {
        const struct thread *thread = space->threads->pdata[i];
        if (thread->syscall.in_progress && is_inside(hook, thread->tracee.registers.rip))
            return true;
    }
    return false;
}

static bool is_one_instruction(const struct space *space, program_address hook)
{
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    const struct instruction_form *form =
        decode(bytes, space_read_code(space, hook, bytes, sizeof bytes));
    return form && form->length >= JUMP_SIZE;
}

bool can_all_be_patched(const struct space *space, const GArray *hooks)
{
    g_autoptr(GArray) doubtful = g_array_new(false, false, sizeof(program_address));
    for (guint i = 0; i < hooks->len; i++) {
        program_address hook = g_array_index(hooks, program_address, i);
        const struct code_range *range = space_find_code(space, hook);
        if (!range || !range->stable || hook + JUMP_SIZE > range->addresses.end)
            return false;
        if (!is_one_instruction(space, hook)) {
            if (!covers_only_its_own(space, range, hook) || holds_a_thread(space, hook) ||
                short_branch_enters(space, range, hook))
                return false;
            g_array_append_val(doubtful, hook);
        }
        bool last_in_range = i + 1 == hooks->len ||
                             g_array_index(hooks, program_address, i + 1) >= range->addresses.end;
        if (last_in_range && doubtful->len && long_branch_enters(space, range->addresses, doubtful))
            return false;
        if (last_in_range)
            g_array_set_size(doubtful, 0);
    }
    return true;
}
