# shellcheck shell=bash
# shellcheck disable=SC2154 # bats's `run` sets $output and $status
# What the debugger's tests share.

# debug ENGINE PROGRAM COMMAND...: runs the commands in batch mode.
debug() {
    local command options=(--engine "$1" --batch)
    for command in "${@:3}"; do
        options+=(-ex "$command")
    done
    run optally debug "${options[@]}" "$2"
    echo "$output"
}

# assert_lines PATTERN...: the output has lines that match these globs, in this order.
assert_lines() {
    local line
    while (($#)) && IFS= read -r line; do
        # shellcheck disable=SC2053 # a glob is meant
        [[ $line != $1 ]] || shift
    done <<<"$output"
    (($# == 0)) || { printf 'missing line: %s\n' "$1" >&2 && return 1; }
}

# assert_stops "SINCE/TOTAL ...": the counts of every stop.
assert_stops() {
    assert_equal "$(tr -d , <<<"$output" |
        sed -En 's/^\[([0-9]+) instructions? since the last stop ([0-9]+) in all\]$/\1\/\2/p' |
        xargs)" "$1"
}

# The source lines that were shown, by their numbers.
shown_lines() {
    sed -En 's/^([0-9]+)\t.*/\1/p' <<<"$output" | xargs
}
