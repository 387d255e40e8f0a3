#!/usr/bin/env bats
# The part of scripts/sanitize that every run of the tests has time for.

@test "steps on two nodes are clean under AddressSanitizer and UBSan" {
    cd "$BATS_TEST_DIRNAME/../.."
    # The inner bats must not take itself for a part of this one, nor use this build.
    run env -i PATH="${PATH//$BATS_LIBEXEC:/}" scripts/sanitize --quick address \
        tests/launch/test_launch.c tests/launch/run.bats tests/runtime/recovery.bats
    ((status == 0))
    [[ ${lines[-1]} =~ ^[1-9][0-9]*\ passed,\ 0\ failed ]]
}
