#!/usr/bin/env bats
# A job under real Open MPI. Needs `make setup-workloads all`; run it with bats.

load ../helpers

@test "two ranks save a profile each, and the report adds them up" {
    cd "$BATS_TEST_TMPDIR"
    mpicc -O1 -g "$PROGRAMS/real/ranks.c" -o ranks
    for scope in '' '-f work'; do
        rm -f run.*
        # shellcheck disable=SC2086
        TIME_LIMIT=300 run -0 limited mpirun --allow-run-as-root --oversubscribe --mca btl self,vader -n 2 \
            "$OPTALLY" -q $scope -o 'run.%q{OMPI_COMM_WORLD_RANK}.json' ./ranks
        assert_contains "$output" 'sum 300000'
        assert_equal "$(optally report run.*.json --by process,function --format json |
            jq -c '[.rows[] | select(.function == "work") | .profile, .flops_dp]')" \
            '["run.1.json",200000,"run.0.json",100000]'
    done
}
