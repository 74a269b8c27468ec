#!/usr/bin/env bats
# What only the fast engine does: laying out hot code, and with --patch running natively.

load helpers
load cases

@test "hot code stays exact when its branches turn the other way" {
    check_case counting/phases.S
}

@test "inlined calls stay exact when their targets and return addresses change" {
    check_case counting/inlined.c
}

@test "indirect targets that all start on a page" {
    check_case counting/aligned_targets.S
}

@test "a return leaves the stack as it was, even one that is read-only" {
    check_case counting/returns.S
}

@test "a library that is loaded inside a region is watched in the other threads too" {
    check_case regions/loaded_in_region.c
}
