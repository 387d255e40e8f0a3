#!/usr/bin/env bats
# Teams that are split, duplicated, expanded and freed, on host memory.
load common

setup_file() {
    sandbox_start
}

teardown_file() {
    sandbox_stop
}

@test "colors, keys and strides pick the members and their order" {
    both_ways expect_lines 'half: 2 0' 'half: 1 3 5' 'strided: 5 3 1' 'copy: 0 1 2 3 4 5' 'second: 0' 'second: 3' \
        -- 6 "$SCENE" splits
}

@test "a freed team leaves no descriptor or mapping" {
    needs_no_sanitizer "a sanitizer maps memory of its own"
    both_ways expect_lines '' -- 3 "$SCENE" teams_come_and_go
}

@test "a team costs less than 16 KiB until it is used, and the limit is refused" {
    needs_no_sanitizer "a sanitizer has memory of its own"
    run ranks 3 "$SCENE" holds_all_the_teams
    ((status == 0 && output < 16))
}

@test "threads make and use teams at once" {
    both_ways expect_lines '' -- 3 "$SCENE" threads_have_teams
}

@test "one thread is several ranks, in groups" {
    both_ways expect_lines '' -- 3 "$SCENE" one_thread_is_several_ranks
}

@test "bad arguments are refused, and too much memory fails only its team" {
    run ranks 2 "$SCENE" refuses_bad_teams
    expect_lines ''
}

@test "one thread that calls for one of its handles alone is told to make a group" {
    run ranks 2 "$SCENE" teams_go_wrong handles
    expect_failure 'the one thread of rank 0 waits in barrier #1 of team{0,0,1,1} for another of its own handles;*'
}

@test "memory that is freed on a failed team stays readable for the others" {
    run ranks 3 "$SCENE" memory_outlasts_its_team
    expect_message 'rank 2 on * exited with status 0 *'
    ((status == 0))
}

@test "strides, sizes and frees that disagree are an error" {
    run ranks 3 "$SCENE" teams_go_wrong frees
    expect_failure '*called free, but rank ? called free with other arguments*'
    run ranks 3 "$SCENE" teams_go_wrong strides
    expect_failure '*called team_split_strided, but rank ? called team_split_strided with other arguments*'
    run ranks 3 "$SCENE" teams_go_wrong sizes
    expect_failure '*called alloc(? bytes), but rank ? called alloc(? bytes)*'
}

@test "a split team's deadlock, deserter and laggard are named" {
    both_ways expect_failure 'rank ? called barrier as #1 of team{*1,2}, but *each waits for the other*' \
        -- 3 "$SCENE" teams_go_wrong order
    both_ways expect_failure 'rank 2 on * exited with status 0 while rank ? waits for it in barrier #1 of team{*1,2}' \
        -- 3 "$SCENE" teams_go_wrong leaves
    GCOMM_SLOW_NOTICE=1 both_ways expect_message 'barrier #1 of team{*1,2} has waited 1 s for rank 2 on *' \
        -- 3 "$SCENE" teams_go_wrong late
}

@test "a loss strikes only the teams of that rank, and they shrink" {
    run ranks 6 "$SCENE" a_part_goes_on
    expect_message 'rank 3 on * was killed by SIGKILL*'
    output=$(grep -v ^gcomm: <<<"$output")
    status=0
    expect_lines 'left: 4 2 0' 'left: 5 1'
}
