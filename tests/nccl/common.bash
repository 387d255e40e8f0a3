# shellcheck shell=bash
load ../runtime/common

export SCENE=$GCOMM_BUILD/tests/nccl/scene

# by_hand N COMMAND...: N processes that no launcher joins.
by_hand() {
    local rank status=0 pids=()
    for ((rank = 0; rank < $1; rank++)); do
        RANK=$rank WORLD_SIZE=$1 timeout --kill-after=5 60 "${@:2}" &
        pids+=($!)
    done
    for rank in "${pids[@]}"; do wait "$rank" 2>/dev/null || status=$?; done
    return $status
}

# on_nodes N [OPTION...] COMMAND...
on_nodes() {
    in_sandbox srun -Q -N"$SANDBOX_NODES" --overcommit --kill-on-bad-exit=0 -n "$@"
}

# play NAME LAUNCHER...: runs a scene, in a new folder for its notes.
play() {
    cd "$(mktemp -d -p "$SANDBOX_HOME")" && chmod 777 . || return
    run "${@:2}" "$SCENE" "$1"
    output=$(sed '/take turns/d' <<<"$output")
}

# expect_right NAME N: so many processes came to the end.
expect_right() {
    (($(grep -cx "$1 is right" <<<"$output") == $2))
}

# plays NAME N LAUNCHER [OPTION...]: N processes find it right, and nothing else is printed.
plays() {
    local rank expected=()
    for ((rank = 0; rank < $2; rank++)); do expected+=("$1 is right"); done
    play "$1" "$3" "$2" "${@:4}"
    expect_lines "${expected[@]}"
}

# expect_overdue N AWAITED LAUNCHER [OPTION...]: rank 0 names that one, and then gives up.
expect_overdue() {
    GCOMM_SLOW_NOTICE=1 GCOMM_TIMEOUT=2 play overdue "$3" "$1" "${@:4}"
    expect_right overdue "$1"
    grep -x "gcomm: rank 0 has waited 1 s for $2, and goes on waiting" <<<"$output"
}

# expect_told N PATTERN: so many survivors got that from ncclGetLastError, and went on.
expect_told() {
    (($(grep -c "^told gcomm: .*$2" <<<"$output") == $1))
    expect_right killed "$1"
}
