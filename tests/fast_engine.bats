#!/usr/bin/env bats
# What only the fast engine does: hot paths, and running natively between regions.

load helpers
load cases

@test "a hot path stays exact when its branches turn the other way" {
    check_case counting/phases.S
}

@test "a library that is loaded inside a region is watched in the other threads too" {
    check_case regions/loaded_in_region.c
}
