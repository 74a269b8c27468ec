#!/bin/sh
# usage: ci_gate.sh BASELINE [SCOPE...] PROGRAM [ARG...]
#
# Fails if the program runs over $LIMIT (2%) more instructions than in the profile BASELINE, and
# prints Markdown for a pull request. If there is no BASELINE yet it saves one: run it first on the
# branch to compare with, on the same machine.
#
#   make samples
#   export OPTALLY=build/optally
#   samples/ci_gate.sh base.json -f count_vowels build/samples/vowels            # saves
#   samples/ci_gate.sh base.json -f count_vowels build/samples/vowels            # passes
#   samples/ci_gate.sh base.json -f count_vowels build/samples/vowels_regressed  # fails
set -eu

optally=${OPTALLY:-optally}
baseline=${1:?name the profile to compare with, and then a program}
shift

counted=$(mktemp)
trap 'rm -f "$counted"' EXIT
"$optally" count -q -o "$counted" "$@" >&2

if [ -e "$baseline" ]; then
    "$optally" diff "$baseline" "$counted" --fail-above "${LIMIT:-2%}" --format markdown --top 10
else
    cat "$counted" >"$baseline"
    echo "Saved the baseline $baseline." >&2
fi
