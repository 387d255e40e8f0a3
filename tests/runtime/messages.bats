#!/usr/bin/env bats
# Sends, receives and groups on host memory. Each case runs on one node, and on all that the sandbox has.
load common

setup_file() {
    sandbox_start
}

teardown_file() {
    sandbox_stop
}

@test "the example's rings find their neighbours" {
    both_ways expect_lines '0 is between 2 and 1' '1 is between 0 and 2' '2 is between 1 and 0' \
        -- 3 "$GCOMM_BUILD/examples/halo"
    run ranks 5 "$GCOMM_BUILD/examples/halo"
    [[ $output == *'3 is between 2 and 0'* && $output == *'4 is between 4 and 4'* ]]
}

@test "messages keep their order, and need no other rank" {
    both_ways expect_lines '' -- 3 "$SCENE" messages_keep_their_order
}

@test "a message may be under way during collectives" {
    both_ways expect_lines '' -- 3 "$SCENE" a_message_outlasts_collectives
}

@test "a group's send goes on while its receive waits" {
    both_ways expect_lines '' -- 3 "$SCENE" a_group_does_not_wait_in_step
}

@test "a group takes its calls and its teams in any order" {
    both_ways expect_lines '' -- 4 "$SCENE" a_group_takes_any_order
}

@test "a group that cannot work is refused, and the team goes on" {
    run ranks 2 "$SCENE" refuses_bad_groups
    expect_lines ''
}

@test "a receive that does not match its send shows both" {
    both_ways expect_failure '*rank 1 called recv(5 x GCOMM_U8), but rank 0 called send(4 x GCOMM_U8); a receive must*' \
        -- 2 "$SCENE" messages_go_wrong count
}

@test "ranks that wait for one another are named, with the fix" {
    both_ways expect_failure 'rank 0 called send(*, to 1) on GCOMM_WORLD, but rank 1 called send(*, to 0) *each waits*a group' \
        -- 2 "$SCENE" messages_go_wrong sends
    both_ways expect_failure 'rank 0 called recv(*, from 1) *and 3 such calls wait for one another in a ring*' \
        -- 3 "$SCENE" messages_go_wrong receives
    both_ways expect_failure '*called recv(*, from 1) on GCOMM_WORLD, but rank 1 called barrier as #1 of GCOMM_WORLD*' \
        -- 2 "$SCENE" messages_go_wrong barrier
}

@test "a peer that leaves is named" {
    for how in sender receiver sender,later receiver,later; do
        both_ways expect_failure 'rank 1 on * exited with status 0 while rank 0 waits for it in @(recv|send)(*' \
            -- 2 "$SCENE" the_peer_leaves $how
    done
}

@test "a late sender is named, and nobody else" {
    GCOMM_SLOW_NOTICE=1 both_ways expect_message 'recv(4 x GCOMM_U8, from 2) has waited 1 s for rank 2 on +([^ ,]); it goes on*' \
        -- 3 "$SCENE" the_sender_is_late
    GCOMM_SLOW_NOTICE=1 run ranks 3 "$SCENE" a_giver_is_late
    expect_message 'gather #1 has waited 1 s for rank 2 on +([^ ,]); it goes on waiting'
}
