#!/usr/bin/env bats
# Teams that return errors: the log of faults, and steps that go on.
# shellcheck disable=SC2016 # the tasks' shells expand them
load common

setup_file() {
    sandbox_start --nodes 7 --gpus 0
}

@test "every node gets the same log without repeats, whichever daemons have left" {
    # Once a task was killed, srun 22.05 may drop what the others print just before they exit.
    local reader='returns sleep=700 broken=broke faults=2 sleep=300'
    for leavers in first last; do
        local ranks=('returns signal=9' 'returns sleep=200 signal=11' '')
        [[ $leavers == first ]] && ranks+=("$reader"{,,,}) || ranks=("$reader"{,,,} "${ranks[@]}")
        # The board shows that no fault has been read, so the losses have overtaken its report.
        run ! puppets "${ranks[@]}"
        (($(grep -c '^gcomm: rank' <<<"$output") == 2 && $(grep -c ': fault' <<<"$output") == 8))
        (($(grep ': fault' <<<"$output" | cut -d' ' -f2- | sort -u | wc -l) == 2))
    done
}

@test "of many reports of one broken team, one is logged, and none is printed" {
    run -0 puppets 'returns broken='{a,b,c,d,e}' faults=1 sleep=300 faults=1'
    (($(grep -c ': fault 0, status 3: [a-e]$' <<<"$output") == 10 && ${#lines[@]} == 10))
    (($(cut -d' ' -f2- <<<"$output" | sort -u | wc -l) == 1))
}

@test "survivors shrink and go on under gcomm run, also after a rank that never called" {
    for round in -1 5; do
        rm -f log.* finish
        begin timeout 40 gcomm run -n 3 "$VICTIM" --returns --culprit=1 --deed=signal=11 --round=$round
        eventually has_logged 'recovered 2' 2
        sleep 1.3 # past the grace that gcomm run gives a failed task's peers
        touch finish
        conclude
        expect_message 'rank 1 on * was killed by SIGSEGV *'
        has_logged 'done 2' 2
        ((status == 139))
    done
}

@test "survivors that give up add no lines" {
    run ! spread 6 "$VICTIM" --returns --gives-up --culprit=4 --deed=signal=9 --round=5
    expect_message 'rank 4 on n? was killed by SIGKILL after *'
    has_logged 'error 5 rank 4 on n. was killed' 5
}

@test "a rank that has not asked for codes ends the step, and the cause is printed once" {
    run ! spread 3 bash -c '((RANK == 2)) || set -- "$@" --returns; exec "$0" "$@"' "$VICTIM" --culprit=1 --deed=signal=9 --round=0
    expect_message 'rank 1 on n? was killed by SIGKILL before *'
}

@test "a loss in one program does not strike the next" {
    begin spread 3 bash -c '"$0" --returns --culprit=1 --deed=exit=3 --round=2; "$0" --returns' "$VICTIM"
    eventually has_logged 'recovered 2' 2
    touch finish
    conclude
    expect_message 'rank 1 on n? exited with status 3 after *'
    has_logged 'done 3' 3
    ((status == 0))
}

@test "a lost rank is not named as slow" {
    GCOMM_SLOW_NOTICE=1 begin spread 3 "$VICTIM" --returns --culprit=0 --deed=exit=0 --round=2
    eventually has_logged 'recovered 2' 2
    kill -STOP "$(logged_start 2 1)"
    eventually has_said 'has waited'
    kill -CONT "$(logged_start 2 1)"
    touch finish
    conclude
    [[ $output == *' s for rank 2 on n'?' (stopped); it goes on waiting' && $status == 0 ]]
}

@test "a timeout and a mismatch that gcommd finds come back as status codes" {
    GCOMM_TIMEOUT=1 run -0 puppets 'returns block faults=1' 'returns faults=1'
    [[ ${lines[0]} == ?': fault 0, status 8: allreduce #1 has waited 1 s for rank 1 on n'* && $output != *gcomm:* ]]
    run -0 puppets 'returns block faults=1' 'returns queue=1 faults=1'
    [[ ${lines[0]} == ?': fault 0, status 6: call #1 of GCOMM_WORLD: rank 0 called allreduce('* && $output != *gcomm:* ]]
}

@test "a step with more faults than the log holds is ended" {
    run -1 timeout 100 gcomm run -n 1 bash -c 'for i in {1..1025}; do "$0" returns broken=again; done; sleep 60' "$CLAIMANT"
    expect_message 'the step has had more than the 1024 faults that it can go on after; the last: again'
}
