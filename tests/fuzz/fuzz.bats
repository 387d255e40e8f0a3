#!/usr/bin/env bats
# Each fuzz target for a moment: its seeds, those of past defects among them, and some changes to them.

FUZZ=$BATS_TEST_DIRNAME/../../scripts/fuzz
LOGS=$BATS_TEST_DIRNAME/../../build-fuzz

setup() {
    clang -fsanitize=fuzzer -x c -o "$BATS_TEST_TMPDIR/probe" - <<<'int LLVMFuzzerTestOneInput;' 2>/dev/null ||
        skip "clang and its libFuzzer are not installed"
}

# fuzz TARGET FUNCTION...: it runs clean, and reaches these, so its seeds still fit the protocol.
fuzz() {
    local function
    "$FUZZ" --seconds 2 --seed 1 "$1"
    for function in "${@:2}"; do
        grep -qE "^COVERED_FUNC: .* $function " "$LOGS/$1/log" || {
            echo "it no longer reaches $function"
            return 1
        }
    done
}

@test "configuration and other text" {
    fuzz config on_setting settings_set_flag step_facts_read hostlist_visit machine_list_gpus print_status_tables
}

@test "a rank's greeting and its answer" {
    fuzz greeting parking_take_link dial_rank net_receive_some
}

@test "the meeting of a unique id" {
    fuzz meeting usher_start meeting_swap meeting_conclude
}

@test "the handshake and the records of verbs" {
    fuzz verbs verbs_dial verbs_answer verbs_proof_run verbs_fall_back verbs_link_start verbs_owned_find verbs_check_path
}

@test "puts, gets and atomics from another node" {
    fuzz requests take_frame frame_serve space_resolve
}

@test "the handshake and the framing of links between daemons" {
    fuzz link deliver_messages on_close_deadline expel_stranger
}

@test "messages at the hub" {
    fuzz hub report_print hostlist_visit roll_take_leave ending_describe faults_add lateness_name \
        call_describe_mismatch words_for_ranks
}

@test "messages, claims and reports at a node" {
    fuzz node take_entries on_fence_done close_question on_answer_ready reports_take peers_knock \
        stalls_take_survey faults_add ending_describe status_socket_answer
}

@test "PMI-1" {
    fuzz pmi do_put do_get leave_barrier do_finalize do_abort
}
