#!/usr/bin/env bats
# A short run of tests/differential in each of its modes.

load helpers

# agree MODE SEED PROGRAMS
agree() {
    TIME_LIMIT=300 run limited python3 -B "$ROOT/tests/differential" --optally "$OPTALLY" \
        --mode "$1" --seed "$2" --programs "$3"
    assert_equal "$output" "$3 programs agree"
}

@test "random programs run and count alike on both engines" {
    agree whole 0 400
}

@test "so do regions that open rarely" {
    agree rare 400 100
    agree patched 500 100
}

@test "so do regions that open often" {
    agree hot 600 150
    agree patched-hot 750 50
}

@test "a signal at any position of the copied code changes nothing" {
    agree interrupted 800 60
    agree hot-interrupted 1000 40
}

@test "a handler at any position of the copied code sees the program's own state" {
    agree handled 1200 40
}

@test "graphs that are laid out, merged and grown count like those that they replace" {
    agree hasty 1400 200
    agree hasty-rare 1600 100
    agree hasty-handled 1800 40
    agree repeated 2000 60
    agree repeated-hot 2200 30
    agree repeated-handled 2400 20
}

@test "stepi N ends at the same instruction, with the same registers, in hot graphs" {
    agree budget 2600 40
    agree budget-interrupted 2800 20
}

@test "regions that open often keep their own totals in hot graphs, wherever a signal comes" {
    agree banked-interrupted 3000 30
}

@test "both engines leave out the same instructions of excluded functions" {
    agree excluded 3600 40
    agree excluded-rare 3700 30
}

@test "threads that race take the same turns on both engines" {
    agree threaded 3200 30
    agree threaded-hot 3400 10
}

@test "the call graph and the cache model are the stepped ones, however blocks share records" {
    agree graphed 5000 100
    agree graphed-interrupted 5100 20
    agree graphed-hot 5200 40
    agree graphed-excluded 5300 40
    agree modelled 5400 60
    agree modelled-interrupted 5500 10
}
