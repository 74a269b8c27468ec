/* Picks the vector, mask and x87 registers out of an XSAVE area. */
#include "tracer/process.h"

#include <cpuid.h>
#include <string.h>

enum { XSAVE_LEAF = 0xd, LARGEST_AREA = 1 << 16 };
/* The kernel notes which components are enabled in bytes that the hardware leaves to software. */
enum { ENABLED_OFFSET = 464 };
enum component { YMM_HIGH = 2, MASKS = 5, ZMM_HIGH, ZMM_16_TO_31 };

struct area {
    uint8_t *bytes;
    size_t size;
    uint64_t enabled;
};

/* NULL if the processor does not have it. */
static const uint8_t *find_component(const struct area *area, enum component component)
{
    unsigned size = 0, offset = 0, unused = 0;
    if (!(area->enabled >> component & 1) ||
        !__get_cpuid_count(XSAVE_LEAF, component, &size, &offset, &unused, &unused))
        return NULL;
    return (size_t)offset + size <= area->size ? area->bytes + offset : NULL;
}

/* Copies the same slice of sixteen registers. */
static void spread(struct vector_registers *registers, const void *packed, unsigned first,
                   unsigned from_byte, unsigned to_byte)
{
    if (!packed)
        return;
    size_t width = to_byte - from_byte;
    for (unsigned i = 0; i < 16; i++)
        memcpy(registers->vectors[first + i] + from_byte, (const uint8_t *)packed + i * width,
               width);
    registers->count = first + 16;
    registers->bytes = to_byte;
}

bool tracee_get_vector_registers(const struct tracee *tracee, struct vector_registers *registers)
{
    g_autofree uint8_t *bytes = g_malloc(LARGEST_AREA);
    struct area area = {bytes, .size = tracee_get_extended_state(tracee, bytes, LARGEST_AREA)};
    struct user_fpregs_struct legacy;
    if (area.size < sizeof legacy)
        return false;
    memcpy(&legacy, bytes, sizeof legacy);
    memcpy(&area.enabled, bytes + ENABLED_OFFSET, sizeof area.enabled);

    *registers = (struct vector_registers){.mxcsr = legacy.mxcsr};
    memcpy(registers->x87, legacy.st_space, sizeof registers->x87);
    spread(registers, legacy.xmm_space, 0, 0, 16);
    spread(registers, find_component(&area, YMM_HIGH), 0, 16, 32);
    spread(registers, find_component(&area, ZMM_HIGH), 0, 32, 64);
    spread(registers, find_component(&area, ZMM_16_TO_31), 16, 0, 64);
    const uint8_t *masks = find_component(&area, MASKS);
    if (masks) {
        memcpy(registers->masks, masks, sizeof registers->masks);
        registers->mask_count = G_N_ELEMENTS(registers->masks);
    }
    return true;
}
