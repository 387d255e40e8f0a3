#!/usr/bin/env bats
# gcomm bench, and the script that compares it with peers. No time is judged here.
load common

@test "the table has a checked row for each size" {
    run ranks 3 gcomm bench --min 1k --max 4K --trial-ms 1
    ((status == 0))
    [[ $(awk '!/^#/ { print $1, $2, $3, $8 }' <<<"$output") == $'1024 256 F32 0\n2048 512 F32 0\n4096 1024 F32 0' ]]
    [[ ${lines[-1]} == '# wrong values: 0 OK' ]]
}

@test "JSON, for every type" {
    for type in I8 U8 I16 U16 I32 U32 I64 U64 F8_E4M3 F8_E5M2 F16 BF16 F32 F64; do
        ranks 3 gcomm bench --json --type $type --min 24 --max 60K --factor 50 --in-place --trial-ms 1 |
            jq -e --arg type $type '.type == $type and .ranks == 3 and .wrong == 0
                and [.results[].bytes] == [24, 1200, 60000] and all(.results[]; .time_us > 0)'
    done
}

@test "every operation, at odd sizes, in place and on symmetric memory" {
    for options in '' --in-place --symmetric; do
        ranks 3 gcomm bench all --json --odd bf16 --factor 32 --max 1M --trial-ms 1 ${options:+"$options"} |
            jq -se 'length >= 11 and all(.[]; .wrong == 0) and .[1].results[1].bytes == 222'
    done
}

@test "the barrier" {
    ranks 2 gcomm bench barrier --json --trial-ms 1 | jq -e '.operation == "barrier" and (.results | length) == 1'
}

@test "a wrong result is counted, and fails the run" {
    cd "$BATS_TEST_TMPDIR"
    # With no all-reduce at all, each buffer keeps its poison.
    echo 'int gcomm_allreduce(void) { return 0; }' | cc -shared -fPIC -o idle.so -x c -
    run env LD_PRELOAD="$PWD/idle.so" gcomm bench --max 8 --trial-ms 1
    ((status == 1))
    [[ ${lines[-1]} == '# wrong values: 2 FAILED' ]]
}

@test "a bad option is named once" {
    for words in '--type f128' '--min 0' '--max 1X' '--factor 1' '--memory disk' --fast scan; do
        read -ra options <<<"$words"
        run ranks 2 gcomm bench "${options[@]}"
        [[ $(grep -c "^gcomm: bench cannot use '$words'" <<<"$output") == 1 ]]
        ((status == 2))
    done
}

@test "scripts/compare prints ratios against an MPI" {
    command -v mpicc.mpich >/dev/null || skip "mpicc.mpich is not installed"
    run "$SOURCE/scripts/compare" -n 1 --rounds 1 --save "$BATS_TEST_TMPDIR/times" --mpicc mpicc.mpich -- --max 16 --trial-ms 1
    ((status == 0))
    [[ $output =~ gcomm\ +MPICH\ [0-9] && $output =~ geometric\ mean.*allreduce\ +[0-9.]+\ +[0-9.]+ ]]
    [[ $("$SOURCE/scripts/plot" --table "$BATS_TEST_TMPDIR/times") == *'| allreduce | **'[0-9]* ]]
    [[ $("$SOURCE/scripts/plot" "$BATS_TEST_TMPDIR/times") == '<svg'*'Host, 1 ranks'*'</svg>' ]]
}
