#!/usr/bin/env bats
# How OpenSHMEM programs end, with a mistake or without, and the environment's variables.
load common

HERE=('PE 0 was here' 'PE 1 was here' 'PE 2 was here' 'PE 3 was here')

setup_file() {
    sandbox_start
}

teardown_file() {
    sandbox_stop
}

# expect_status_3 PATTERN
expect_status_3() {
    expect_message "$1"
    diff <(printf '%s\n' "${HERE[@]}") <(grep '^PE' <<<"$output" | sort)
    ((status == 3))
}

@test "an address that is not symmetric is refused" {
    both_ways expect_failure 'shmem_long_p on PE ?: ?dest?, 0x*, is not symmetric; pass memory from *' \
        -- 3 "$SCENE" mistake stack
    run ranks 3 "$SCENE" mistake count
    expect_failure 'shmem_long_put on PE ?: * run past the end of symmetric memory; check the count'
}

@test "a PE out of range is refused" {
    both_ways expect_failure 'shmem_long_g on PE ?: 3 is not a PE; pass 0 to 2' -- 3 "$SCENE" mistake pe
}

@test "a call before shmem_init is refused" {
    both_ways expect_failure 'shmem_long_p on PE ?: the library is not initialized; *' \
        -- 3 "$SCENE" mistake before_init
}

@test "sizes of shmem_malloc that disagree are both shown" {
    both_ways expect_failure '*@(100 bytes*200 bytes|200 bytes*100 bytes)*the same calls in the same order' \
        -- 3 "$SCENE" mistake sizes
}

@test "a PE that exits early is named" {
    both_ways expect_failure 'rank 1 on * exited with status 3 *' -- 3 "$SCENE" one_leaves failure
    both_ways expect_failure 'rank 1 on * exited with status 0 while rank ? waits for it in shmem_wait_until' \
        -- 3 "$SCENE" one_leaves _exit
    both_ways expect_failure '*@(shmem_finalize*barrier|barrier*shmem_finalize)*' -- 3 "$SCENE" one_leaves barrier
}

@test "a killed PE ends the others' waits" {
    both_ways expect_failure 'rank 1 on * was killed by SIGKILL *' -- 3 "$SCENE" one_leaves killed
}

@test "--gcomm-timeout ends a wait that nobody answers" {
    both_ways expect_failure 'rank ? has waited * s in shmem_wait_until; --gcomm-timeout ends it' \
        -- 3 --gcomm-timeout=1 "$SCENE" mistake wait
}

@test "shmem_global_exit(0) is silent, and every PE's output arrives" {
    for who in one_exits all_exit; do
        both_ways expect_lines "${HERE[@]}" -- 4 "$SCENE" $who 0
    done
}

@test "shmem_global_exit(3) gives the job that status, and every PE's output arrives" {
    both_ways expect_status_3 'rank 1 on * exited with status 3 during shmem_global_exit' \
        -- 4 "$SCENE" one_exits 3
    both_ways expect_status_3 'rank ? on * exited with status 3 during shmem_global_exit' -- 4 "$SCENE" all_exit 3
}

@test "without shmem_finalize, a PE's memory lasts until all have exited" {
    both_ways expect_lines 'PE 1 has 1' 'PE 2 has 2' -- 3 "$SCENE" no_finalize
}

@test "SHMEM_VERSION prints the version once" {
    SHMEM_VERSION=1 run ranks 3 "$SCENE" forks
    expect_lines "gcomm $(pkg-config --modversion gcomm-shmem), OpenSHMEM 1.5"
}

@test "SHMEM_SYMMETRIC_SIZE must be a size, and is no limit" {
    SHMEM_SYMMETRIC_SIZE=lots run ranks 3 "$SCENE" heap
    expect_failure "shmem_init on PE ?: SHMEM_SYMMETRIC_SIZE: 'lots' is not a size such as 2.5G; *"
    SHMEM_SYMMETRIC_SIZE=1.5k run ranks 3 "$SCENE" heap
    expect_lines ''
}
