#!/usr/bin/env bats
# Blocking calls on GPU buffers, as far as they need no kernel, on a mock CUDA driver.
load common

setup() {
    [[ -f $GCOMM_BUILD/tests/mpi/.libs/libcuda.so.1 ]] || skip "there is no CUDA in this build"
    export LD_LIBRARY_PATH=$GCOMM_BUILD/tests/mpi/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# bench RANKS WORD...
bench() {
    run ranks "$1" gcomm bench --memory gpu --blocking --odd f32 --trial-ms 1 "${@:2}"
    output=$(grep -E '^(gcomm:|# wrong)' <<<"$output" | sort -u)
}

@test "every operation is right in the shadows and beyond them" {
    for place in '' --in-place; do
        bench 3 all --min 24 --factor 32 --max 3M ${place:+"$place"}
        expect_lines '# wrong values: 0 OK'
    done
}

@test "a large message goes from GPU to GPU, in several loads" {
    bench 3 sendrecv --min 17K --factor 1200 --max 20M
    expect_lines '# wrong values: 0 OK'
    MOCK_CUDA=spoilt bench 2 sendrecv --min 17K --max 17K
    [[ $output == *'# wrong values: '*' FAILED'* ]]
}

@test "between hidden GPUs it goes through the host, and one line says so" {
    MOCK_CUDA=hidden bench 3 sendrecv --min 1M --max 1M
    expect_message 'GPU data goes through host memory, because a node*s GPUs are hidden from one another *'
    [[ $output == *'# wrong values: 0 OK'* ]]
}
