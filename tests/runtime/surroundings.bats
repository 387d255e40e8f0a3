#!/usr/bin/env bats
# Right results, or one clear error, wherever a rank finds itself. Each case runs on two nodes where it can.
load common

setup_file() {
    sandbox_start
}

teardown_file() {
    sandbox_stop
}

# step RANKS COMMAND...
step() {
    in_sandbox srun -Q -N"$SANDBOX_NODES" --overcommit --gcomm -n "$@"
}

@test "signals disturb no call" {
    run step 3 "$SCENE" interrupted
    expect_lines ''
}

@test "two threads use two teams at once" {
    run step 3 "$SCENE" threads
    expect_lines ''
}

@test "a rank that is stopped in a call and continued completes" {
    run step 3 "$SCENE" stops_in_a_call
    expect_lines ''
}

@test "a rank may fork and start programs, under any launcher" {
    run step 3 "$SCENE" children_come_and_go
    expect_lines ''
    run in_sandbox srun -Q -N"$SANDBOX_NODES" -n3 --mpi=pmix "$SCENE" children_come_and_go
    expect_lines ''
}

@test "a child that calls gcomm is refused, and the rank goes on" {
    run step 2 "$SCENE" child_calls
    expect_message 'a child of rank 0 called gcomm;*'
    ((status == 0))
}

@test "neither a child, an exec nor a lingering script hides a rank's end" {
    for way in fork exec; do
        for when in AFTER_SOME_CALLS BEFORE_ANY_CALL; do
            # shellcheck disable=SC2016 # the task's shell expands them
            SANDBOX_TIMEOUT=30 run step 2 env $when=1 bash -c '"$0" "$@"; sleep 100' "$SCENE" leaves_a_process_behind $way
            expect_failure 'rank 1 on n? *'
        done
    done
}

@test "nor does a busy rank, which alone would have looked for it" {
    for delay in 0 2; do
        SANDBOX_TIMEOUT=30 run step 4 "$SCENE" leaves_behind_a_busy_rank $delay
        expect_failure 'rank 3 on n? exited with status 0 while rank ? waits for it in barrier #2'
    done
}

@test "a full pipe delays the message, but not the end of the ranks" {
    cd "$BATS_TEST_TMPDIR"
    # shellcheck disable=SC2016 # the task's shell expands them
    ranks 2 bash -c '((RANK)) || { echo $$ >pid; timeout 0.5 yes; }; exec "$0" leaves later' "$SCENE" 2>&1 | {
        eventually test -s pid
        eventually test ! -e "/proc/$(<pid)"
        grep -c 'gcomm: rank 1 on .* exited with status 0'
    }
}

@test "what a program writes to streams that it has closed reaches no link" {
    run step 4 "$SCENE" writes_to_closed_streams
    expect_lines ''
    # shellcheck disable=SC2016 # the task's shell expands them
    run step 4 bash -c 'exec "$0" "$@" <&- >&- 2>&-' "$SCENE" writes_to_closed_streams
    expect_lines ''
}

@test "no locked memory and few open files are enough, for many ranks" {
    run step 32 prlimit --memlock=0 --nofile=14 "$SCENE" sum_much
    expect_lines ''
}

@test "no rank needs to reach into another" {
    for when in first later; do
        run step 4 "$SCENE" may_not_reach_other_processes $when
        expect_lines ''
    done
}

@test "a tiny /dev/shm is enough" {
    unshare --mount true 2>/dev/null || skip "a mount namespace needs root"
    # shellcheck disable=SC2016 # the inner shell expands it
    run timeout 60 unshare --mount bash -c \
        'mount -t tmpfs -o size=4k none /dev/shm && gcomm run -n 4 "$0" sum_much && ls -A /dev/shm' "$SCENE"
    expect_lines ''
}

# expect_limit RESOURCE ULIMIT_OPTION
expect_limit() {
    run step 4 "$SCENE" runs_out "$1"
    expect_failure "gcomm_allreduce on rank 0: *raise \`ulimit $2\`"
}

@test "a limit on files that is too low is named" {
    expect_limit files -n
    expect_limit file_size -f
}

@test "a limit on memory that is too low is named" {
    needs_no_sanitizer "a sanitizer cannot run under ulimit -v"
    expect_limit memory -v
}
