#!/usr/bin/env bats
# Code that is generated, rewritten, remapped and unloaded.

load helpers
load cases

@test "generated code replaced in place" {
    check_case code/jit.c
}

@test "code that rewrites its next instruction" {
    check_case code/rewrite.S
}

@test "a change of any byte of a block, whatever its length" {
    check_case code/every_byte.c
}

@test "code on very many pages" {
    check_case code/many_pages.c
}

@test "code that rewrites a call and its return site" {
    check_case code/rewrite_branch.S
}

@test "a caller replaced while its callee runs" {
    check_case code/replaced_caller.c
}

@test "code changed through another mapping or its file" {
    check_case code/dual_mapping.c
}

@test "munmap, MAP_FIXED and mremap" {
    check_case code/remapped.c
}

@test "mapping calls on data run unasked, and those that touch code do not" {
    check_case code/gaps.c
}

@test "madvise" {
    check_case code/discarded.c
}

@test "code that is no longer executable" {
    check_case code/revoked.c
}

@test "code written by the kernel, a thread and a process" {
    check_case code/written_by_others.c
}

@test "parent and child with different code at one address" {
    check_case code/forked_apart.c
}

@test "patched text, and code on the stack" {
    check_case code/patched_text.c
}

@test "a loop patched by another thread" {
    check_case code/patched_while_running.c
}

@test "code replaced while other threads run" {
    check_case code/flushed_while_running.c
}

@test "many distinct functions" {
    check_case code/much_code.c
}

@test "two libraries that take turns at one address are counted apart" {
    host=$(compile code/plugin_host.c)
    cp "$(compile code/plugin.c -shared -fPIC '-DNOPS="3"')" "$BATS_TEST_TMPDIR/first.so"
    cp "$(compile code/plugin.c -shared -fPIC '-DNOPS="9"')" "$BATS_TEST_TMPDIR/second.so"
    cd "$BATS_TEST_TMPDIR"
    # Each load runs `entry` twice: from the constructor, and from the host.
    for engine in $ENGINES; do
        count "$engine" -f entry -- "$host" ./first.so ./second.so ./first.so
        assert_equal "$(query object '[.rows[] | "\(.object | split("/")[-1]) \(.instructions)"]')" \
            '["second.so 20","first.so 16"]'
        count "$engine" -f second.so:entry -- "$host" ./first.so ./second.so ./first.so
        assert_figures calls=2 instructions=20
    done
    count fast -- "$host" ./first.so ./second.so ./first.so
    assert_figures function:entry=36
}

require_userfaultfd() {
    [[ -e /proc/sys/vm/unprivileged_userfaultfd ]] && grep -q '^Seccomp:.0' /proc/self/status ||
        skip "userfaultfd is not allowed here"
}

check_hot_code_is_guarded() {
    check_case code/hot_rewritten.c
    check_case code/written_by_kernel.c
    require_userfaultfd
    run -0 count fast --engine-stats --test-all-hot -- "$(compile code/hot_rewritten.c)"
    assert_statistics "$output" '.guard.writes >= 4'
    assert_figures mnemonic:cwd=420000
    run -0 count fast --engine-stats --test-all-hot -- "$(compile code/written_by_kernel.c)"
    assert_statistics "$output" '.guard.pages >= 7'
}

@test "hot code that is writable is guarded instead of checked" {
    check_hot_code_is_guarded
}

@test "it is guarded without privileges too, and the kernel's writes to it still succeed" {
    ((EUID == 0)) || skip "the test before had no privileges"
    OPTALLY=$(optally_without sys_ptrace) check_hot_code_is_guarded
}

@test "generated code that is not writable, and is written through /proc" {
    check_case code/forced_write.c
}

@test "anonymous code whose mappings are split and merged" {
    check_case code/merged_mappings.c
}

@test "the copies of a function that is rewritten without end are freed" {
    lengthy
    run -0 count fast --engine-stats -- "$(compile ../bench/programs/cliffs.c)" rewrites 100000
    assert_statistics "$output" '.cache.rebuilds > 0'
    assert_equal "$(query object '.rows[] | select(.object == "[generated]").instructions')" 200000
}
