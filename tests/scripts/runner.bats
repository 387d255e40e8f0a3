#!/usr/bin/env bats
# scripts/test and .ci/run, in a made-up project: nothing that goes wrong may pass for success.

bats_require_minimum_version 1.5.0

setup() {
    project=$(mktemp -d /tmp/gcomm-runner.XXXXXX)
    chmod 755 "$project"
    cd "$project" || return
    mkdir -p .ci scripts tests/x build/tests/x build/prefix/bin
    cp "$BATS_TEST_DIRNAME/../../scripts/test" scripts/
    cp "$BATS_TEST_DIRNAME/../../.ci/run" .ci/
    program build/prefix/bin/gcomm true
    program scripts/setup true
    program scripts/lint true
    echo 'packages_install() { :; }' >scripts/packages.bash
    # The inner bats must not take itself for a part of this one.
    clean=(env -i PATH="${PATH//$BATS_LIBEXEC:/}")
}

teardown() {
    rm -rf "$project"
}

program() {
    printf '#!/bin/bash\n%s\n' "$2" >"$1"
    chmod 755 "$1"
}

unit_test() {
    touch "tests/x/test_$1.c"
    program "build/tests/x/test_$1" "$2"
}

@test "cases of both kinds are counted one by one" {
    unit_test a "printf '1..3\nok 1 - a\nnot ok 2 # SKIP b\nok 3 # SKIP c\n# ok - tests\n'"
    printf '@test "%s" { %s; }\n' passes gcomm skips 'skip why' >tests/x/a.bats
    run -0 "${clean[@]}" .ci/run
    [ "${lines[-1]}" = "2 passed, 0 failed, 3 skipped" ]
    printf '@test "%s" { %s; }\n' fails false >tests/x/b.bats
    run -1 "${clean[@]}" scripts/test --no-setup tests/x/b.bats tests/x/test_a.c
    [ "${lines[-1]}" = "1 passed, 1 failed, 2 skipped" ]
}

@test "a crash, an early end, a bad status, silence and a missing program each fail" {
    unit_test crash "printf '1..2\nok 1\n'; kill -SEGV \$\$"
    unit_test early "printf '1..2\nok 1\n'"
    unit_test status "printf '1..1\nok 1\n'; exit 3"
    unit_test silent true
    touch tests/x/test_unbuilt.c
    run -1 "${clean[@]}" scripts/test
    [ "${lines[-1]}" = "3 passed, 5 failed, 0 skipped" ]
}

@test "a file that hangs is ended, and the next still runs" {
    unit_test a "echo 1..1; sleep 600"
    unit_test b "printf '1..1\nok 1\n'"
    run -1 "${clean[@]}" GCOMM_TEST_TIMEOUT=2 scripts/test
    [ "${lines[-2]}" = "FAILED tests/x/test_a.c: not finished after 2 s" ]
    [ "${lines[-1]}" = "1 passed, 1 failed, 0 skipped" ]
}

@test "a sanitizer's report fails the file during which it came, although its cases pass" {
    mkdir reports
    unit_test a "printf '1..1\nok 1\n'; printf 'stack\nSUMMARY: a race\n' >\$GCOMM_TEST_REPORTS/report.1"
    unit_test b "printf '1..1\nok 1\n'"
    run -1 "${clean[@]}" GCOMM_TEST_REPORTS="$PWD/reports" scripts/test
    [[ $output == *'# stack'* ]]
    [ "${lines[-2]}" = "FAILED tests/x/test_a.c: SUMMARY: a race" ]
    [ "${lines[-1]}" = "2 passed, 1 failed, 0 skipped" ]
}

@test "CI fails on lint or on the build, and still ends on the count" {
    unit_test a "printf '1..1\nok 1\n'"
    program scripts/lint false
    run -1 "${clean[@]}" .ci/run
    [ "${lines[-1]}" = "1 passed, 0 failed, 0 skipped" ]
    program scripts/lint true
    program scripts/setup false
    run -1 "${clean[@]}" .ci/run
    [ "${lines[-1]}" = "0 passed, 1 failed, 0 skipped" ]
}

@test "an ordinary user can run what was built in a folder that only root can read" {
    ((EUID == 0)) || skip "it needs root"
    unit_test a 'echo 1..1; setpriv --reuid=65534 --regid=65534 --clear-groups gcomm && echo ok 1'
    chmod -R go= .
    run -0 "${clean[@]}" scripts/test --no-setup
    [ "${lines[-1]}" = "1 passed, 0 failed, 0 skipped" ]
}

@test "an argument that is no test is refused" {
    run -2 "${clean[@]}" scripts/test tests/x/absent.bats
    [[ $output == "gcomm: 'tests/x/absent.bats' is not"* ]]
}
