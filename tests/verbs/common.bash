# shellcheck shell=bash
# A file's cases share one emulated guest, whose Slurm has the nodes n1 and n2, joined by two rails of Soft-RoCE.
VERBS_TESTS=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")")
load "$VERBS_TESTS/../helpers"

GUEST=$VERBS_TESTS/../../scripts/guest
export ON_RAILS=$VERBS_TESTS/on-rails TRAFFIC=$GCOMM_BUILD/tests/verbs/traffic
export SCENE=$GCOMM_BUILD/tests/runtime/scene SWEEP=$GCOMM_BUILD/tests/runtime/sweep

# guest_start SECONDS, in setup_file. The guest ends by itself after that long.
guest_start() {
    OBSTACLE=$("$GUEST" --check 2>&1) || true
    [[ -x $GCOMM_BUILD/tests/verbs/one_sided ]] || OBSTACLE="this build has no verbs"
    export OBSTACLE MAILBOX=$BATS_FILE_TMPDIR/mailbox
    [[ -z $OBSTACLE ]] || return 0
    mkdir "$MAILBOX"
    {
        "$GUEST" --rdma --timeout "$1" --share "$MAILBOX" -- env LD_LIBRARY_PATH="$GCOMM_PREFIX/lib" \
            GCOMM_BUILD="$GCOMM_BUILD" GCOMM_PREFIX="$GCOMM_PREFIX" GCOMM_TEST_REPORTS="${GCOMM_TEST_REPORTS:-}" \
            "$VERBS_TESTS/../../scripts/sandbox" --nodes 2 --gpus 0 -- "$VERBS_TESTS/guest-session" || true
        touch "$MAILBOX/ended"
    } &>"$MAILBOX/console" 3>&- &
}

guest_stop() {
    [[ -z $OBSTACLE ]] || return 0
    touch "$MAILBOX/finish"
    until [[ -e $MAILBOX/ended ]]; do sleep 0.1; done
    [[ ! -d $MAILBOX/reports ]] || find "$MAILBOX/reports" -type f -exec cp -t "$GCOMM_TEST_REPORTS" {} +
}

setup() {
    [[ -z $OBSTACLE ]] || skip "$OBSTACLE"
}

# in_guest COMMAND...: as root on the head. It may be one of guest-session's functions.
in_guest() {
    rm -f "$MAILBOX/status"
    printf '%q ' "$@" >"$MAILBOX/draft"
    mv "$MAILBOX/draft" "$MAILBOX/command"
    until [[ -s $MAILBOX/status ]]; do
        [[ ! -e $MAILBOX/ended ]] || { cat "$MAILBOX/console" && return 125; }
        sleep 0.05
    done
    cat "$MAILBOX/output"
    return "$(<"$MAILBOX/status")"
}

# on_rails RANKS COMMAND...: a step that requires verbs, and whose nodes each have their end of both rails.
on_rails() {
    in_guest step -n "$1" --gcomm-transport=verbs "$ON_RAILS" "${@:2}"
}

# carries PACKETS COMMAND...: runs it with `run`. Each of the four cards receives at least that many meanwhile.
carries() {
    local card before after
    mapfile -t before < <(in_guest count_packets)
    run "${@:2}"
    mapfile -t after < <(in_guest count_packets)
    for card in 0 1 2 3; do
        echo "rxe$card received $((after[card] - before[card])) packets"
        ((after[card] - before[card] >= $1))
    done
}

# falls_back CAUSE COMMAND...: under the command, which ends by running its arguments, a step says that once.
# shellcheck disable=SC2154 # bats sets them
falls_back() {
    run in_guest step -n 4 "${@:2}" "$TRAFFIC" sums
    expect_message "using TCP, which is slower, because $1"
    ((status == 0 && ${#lines[@]} == 1))
}

# refuses CAUSE COMMAND...: the same step fails if it requires verbs.
refuses() {
    run in_guest step -n 2 --gcomm-transport=verbs "${@:2}" "$TRAFFIC" sums
    expect_error "*: transport = verbs, but $1"
}

expect_error() {
    expect_message "$1"
    ((status != 0 && status != 124 && status != 125))
}
