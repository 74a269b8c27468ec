/* The far code's data lies almost 2 GiB to either side of it, so no copy of it can reach both. */
ENTRY(_start)
SECTIONS {
    .text 0x400000 : { *(.text) *(.rodata) }
    .interrupt 0x600000 : { *(.interrupt) }
    .generated 0x700000 : { *(.generated) }
    .near_code 0x800000 : { *(.near_code) }
    .writable_code 0xa00000 : { *(.writable_code) }
    .near_data 0xc00000 : { *(.near_data) }
    .data 0xe00000 : { *(.data) }
    .low_data 0x180002000 : { *(.low_data) }
    .far_code 0x200000000 : { *(.far_code) }
    .high_data 0x27fffe000 : { *(.high_data) }
    /DISCARD/ : { *(.note*) }
}
