#!/usr/bin/env bats
# Where a function's region begins and ends, and what a name matches.

load helpers
load cases

@test "recursion, tail calls and loops to the entry" {
    check_case regions/calls.S
}

@test "what ends a call" {
    check_case regions/frames.S
}

@test "tiny adjacent functions" {
    check_case regions/adjacent.S
}

@test "jumps into a function's first bytes" {
    check_case regions/side_entrance.S
}

@test "awkward first instructions" {
    check_case regions/first_instruction.S
}

@test "exceptions and longjmp" {
    check_case regions/unwind.cpp
}

@test "swapcontext" {
    check_case regions/coroutines.c
}

@test "children inherit a region, and threads do not" {
    check_case regions/inherited.c
}

@test "a hot function that then does something rare" {
    check_case regions/hot_then_odd.c
}

@test "clones, aliases and Fortran names" {
    check_case regions/names.S
}

@test "C++ names" {
    check_case regions/overloads.cpp
}

@test "a library loaded later, libc's IFUNCs and the vDSO" {
    check_case regions/late_library.c
}

@test "an IFUNC of the program's own" {
    check_case regions/ifunc.c
}

@test "an IFUNC in a static program" {
    check_case regions/ifunc.c -static
}

@test "libc's IFUNCs when bound at load time, and without a PLT" {
    check_case regions/late_library.c -Wl,-z,now -fno-plt
}

@test "each function has its own entry in regions, and aliases share one" {
    for engine in $ENGINES; do
        count "$engine" -f countdown -f spin -- "$(compile regions/calls.S)"
        assert_equal "$(query function '[.regions[] | [.name, .calls, .instructions]] | sort')" \
            '[["countdown",2,56],["spin",1,21]]'
        count "$engine" -f nickname -f original -- "$(compile regions/names.S)"
        assert_equal "$(query function '.regions | length')" 1
    done
}

@test "functions of one name share an entry" {
    for engine in $ENGINES; do
        count "$engine" -f memcpy -- "$(compile regions/late_library.c)"
        assert_equal "$(query function '[.regions[].name]')" '["memcpy"]'
    done
}

# says SOURCE STATUS REGEX OPTION...: what optally prints on each engine.
says() {
    local engine
    for engine in $ENGINES; do
        run "-$2" optally --engine "$engine" "${@:4}" -- "$(compile "$1")"
        assert_matches "$output" "$3"
    done
}

@test "a misspelt name is an error that lists near ones" {
    says regions/calls.S 125 countdown -f countdwon
}

@test "a function that was never called gets a warning" {
    says regions/calls.S 0 "never (called|ran)|not called" -q -f unused
}

@test "a function that ran only inside another's region is reported as that" {
    says regions/inherited.c 0 "kernel.*inside|inside.*kernel" -f main -f kernel --calls 1
    [[ $output != *"never called"* ]]
}

@test "calls that did not end by their return are reported" {
    says regions/unwind.cpp 0 "3 .*(longjmp|exception|jump)" -f jumps
}

@test "threads that were left out are reported" {
    says regions/inherited.c 0 "other thread|all-threads" -f region
}

@test "a function that exists only inlined is an error that says so" {
    says regions/inlined.c 125 inlined -f vanished
}

@test "a function that is also inlined gets a warning" {
    says regions/inlined.c 0 inlined -q -f both_ways
}
