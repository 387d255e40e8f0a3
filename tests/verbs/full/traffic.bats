#!/usr/bin/env bats
# Collectives and messages over verbs. scripts/verbs-suite runs this folder.
load ../common

setup_file() {
    guest_start 3000
}

teardown_file() {
    guest_stop
}

@test "every call is right on both rails, with one rank on each node" {
    carries 1000 on_rails 2 env SWEEP_MOST_KIB=1200 "$SWEEP" 2 60 host
    expect_lines '2 ranks are right'
}

@test "every call is right on uneven nodes" {
    carries 100 on_rails 5 env SWEEP_MOST_KIB=600 "$SWEEP" 5 40 host
    expect_lines '5 ranks are right'
}

@test "several ranks in each process share its chunks" {
    run on_rails 2 env SWEEP_MOST_KIB=600 "$SWEEP" 1 30 host 3
    expect_lines '6 ranks are right'
}

@test "the scenes of messages and groups" {
    for name in messages_keep_their_order a_message_outlasts_collectives a_group_does_not_wait_in_step; do
        run in_guest step -n 3 --distribution=cyclic --gcomm-transport=verbs "$ON_RAILS" "$SCENE" $name
        expect_lines ''
    done
    run on_rails 4 "$SCENE" a_group_takes_any_order
    expect_lines ''
}

@test "teams leave no queue pair and no registration behind" {
    run on_rails 2 "$TRAFFIC" teams_come_and_go
    expect_lines ''
}

@test "a message that spans registered blocks arrives" {
    run on_rails 2 "$TRAFFIC" spans_blocks
    expect_lines ''
}

@test "a rank may be stopped for longer than a card tries again" {
    run on_rails 2 env STOP_SECONDS=25 "$TRAFFIC" stops
    expect_lines ''
}

@test "a receive that does not match its send shows both" {
    run on_rails 2 "$SCENE" messages_go_wrong count
    expect_error '*rank 1 called recv(5 x GCOMM_U8), but rank 0 called send(4 x GCOMM_U8); a receive must*'
}

@test "ranks that wait for one another are named" {
    run on_rails 2 "$SCENE" messages_go_wrong sends
    expect_error 'rank 0 called send(*, to 1) on GCOMM_WORLD, but rank 1 called send(*, to 0) *each waits*'
}

# A slow exit may be seen before it has a status.
@test "a peer that leaves is named" {
    for how in receiver sender,later receiver,later; do
        run on_rails 2 "$SCENE" the_peer_leaves $how
        expect_error 'rank 1 on n2 @(exited with status 0|ended) while rank 0 waits for it in @(recv|send)(*'
    done
}

# breaks CUT CAUSE
breaks() {
    in_guest outside ip neighbour flush dev v2 nud all
    run in_guest cut_during "$1" step -n 2 "$ON_RAILS" "$TRAFFIC" goes_on
    expect_error "*the path from rxe[23] on n[12] to rxe[23] on n[12], the node of rank ?, has broken ($2); check *"
}

@test "a rail that loses its packets is named" {
    breaks 'neighbour replace 10.77.1.2 lladdr 02:00:00:00:00:01 dev v2' 'transport retry counter exceeded'
}

@test "a rail whose port goes down is named" {
    breaks 'link set v3 down' '*'
}
