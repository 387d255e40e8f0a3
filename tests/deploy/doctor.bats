#!/usr/bin/env bats
# gcomm doctor, on a healthy Slurm and on one with each mistake.
# shellcheck disable=SC2016,SC2154 # backquotes are text; bats sets the variables
load ../helpers

PLUGIN=$GCOMM_PREFIX/lib/slurm/spank_gcomm.so

setup_file() {
    sandbox_start --gpus 2
    cp "$SANDBOX/plugstack.conf" "$BATS_FILE_TMPDIR"
}

teardown_file() {
    sandbox_stop
}

setup() {
    cd "$SANDBOX_HOME" || return
}

teardown() {
    cat "$BATS_FILE_TMPDIR/plugstack.conf" >"$SANDBOX/plugstack.conf"
}

# expect_finding STATUS PATTERN: one line of the last `run` matches.
expect_finding() {
    local line
    ((status == $1))
    for line in "${lines[@]}"; do
        # shellcheck disable=SC2053 # it is a pattern
        [[ $line != *:\ $2 ]] || return 0
    done
    return 1
}

# with_plugstack LINE...
with_plugstack() {
    printf '%s\n' "$@" >"$SANDBOX/plugstack.conf"
    run in_sandbox gcomm doctor
}

# with_copy FOLDER SED_SCRIPT: the plugin, changed, in a prefix that has only what the caller has put there.
with_copy() {
    mkdir -p "$1/lib/slurm"
    LC_ALL=C sed "$2" "$PLUGIN" >"$1/lib/slurm/spank_gcomm.so"
    with_plugstack "optional $PWD/$1/lib/slurm/spank_gcomm.so"
}

@test "a healthy node passes each check" {
    run in_sandbox gcomm doctor
    for topic in Slurm plugstack plugin settings gcommd cgroup ports; do
        expect_finding 0 "ok      $topic *"
    done
    expect_finding 0 'ok      gcommd    runs a step, and serves PMIx [4-9].*'
    [[ ${lines[-1]} == *': healthy' ]]
}

@test "under srun, one task reports for each node, with or without --gcomm" {
    needs_nodes 2
    for flag in --gcomm=off --gcomm; do
        run in_sandbox srun -N2 -n4 "$flag" gcomm doctor --quiet
        output=$(grep -v ': note ' <<<"$output")
        expect_lines 'n1: healthy' 'n2: healthy'
    done
}

@test "without Slurm it checks the rest" {
    mkdir -p bin && ln -sf /bin/sh bin
    run env PATH="$PWD/bin" "$GCOMM_PREFIX/bin/gcomm" doctor
    expect_finding 0 'note    Slurm     there is no scontrol, *'
    expect_finding 0 'ok      gcommd *'
}

@test "mistakes in plugstack.conf are named, with the line to write" {
    with_plugstack "# optional $PLUGIN"
    expect_finding 1 "PROBLEM plugstack $SANDBOX/plugstack.conf does not name gcomm; add the line \`optional /*/spank_gcomm.so\`"
    with_plugstack '' "optional /nowhere/spank_gcomm.so"
    expect_finding 1 "PROBLEM plugin    * line 2 names /nowhere/spank_gcomm.so, which is no file that can be read; *"
    with_plugstack "optional $PLUGIN" "optional $PLUGIN"
    expect_finding 1 'PROBLEM plugstack * line 2 names gcomm a second time; keep one line'
    mkdir -p stack.d
    printf '\trequired\t%s # here\n' "$PLUGIN" >stack.d/gcomm.conf
    with_plugstack "include $PWD/stack.d/*.conf"
    expect_finding 0 "note    plugstack $PWD/stack.d/gcomm.conf line 1 says \`required\`, *"
}

@test "so is a plugin of another Slurm or gcomm, one away from its prefix, and one that does not load" {
    with_copy old 's/\(was built as [0-9.]* \)0x....../\10x140b09/'
    expect_finding 1 'PROBLEM plugin    * was built for Slurm 20.11, and does not load in *; build gcomm again *'
    with_copy other 's/was built as ./was built as 9/'
    expect_finding 1 'PROBLEM plugin    * is of gcomm 9.*, but this is *'
    with_copy alone ''
    expect_finding 1 "PROBLEM plugin    * needs $PWD/alone/libexec/gcomm/gcommd: No such file or directory; *"
    ln -s "$GCOMM_PREFIX/libexec" alone
    with_copy alone 's/libc\.so\.6/libX.so.6/'
    expect_finding 1 'PROBLEM plugin    srun does not load *; install what `ldd` finds missing for it*'
}

@test "so is a prefix that users cannot enter, or may change" {
    mkdir -p guarded/libexec/gcomm
    cp "$GCOMM_PREFIX/libexec/gcomm/gcommd" guarded/libexec/gcomm
    chmod 777 guarded/libexec
    chmod 750 guarded/libexec/gcomm/gcommd
    with_copy guarded ''
    expect_finding 1 "note    plugin    every user can replace gcomm; run \`chmod o-w $PWD/guarded/libexec\`"
    expect_finding 1 "note    plugin    not every user can run gcommd; run \`chmod o+rx $PWD/guarded/libexec/gcomm/gcommd\`"
    ((EUID != 0)) || chown nobody guarded/lib/slurm/spank_gcomm.so
    run in_sandbox gcomm doctor
    expect_finding 1 'note    plugin    its owner, user *, can run code in slurmstepd; *'
}

@test "so is a gcomm.conf that users cannot read, and a report is no finding" {
    install -m 600 /dev/stdin private.conf <<<'report = on'
    run on_host head env GCOMM_CONF="$PWD/private.conf" gcomm doctor
    expect_finding 0 "note    settings  not every user can read the settings; run \`chmod o+r $PWD/private.conf\`"
    expect_finding 0 'ok      gcommd *'
}

@test "bad settings are named" {
    printf 'bind = auto\nports = many\n' >bad.conf
    run in_sandbox env GCOMM_CONF=bad.conf gcomm doctor
    expect_finding 1 'PROBLEM settings  bad.conf line 2: ports*'
    expect_finding 1 '1 problem'
    run in_sandbox env GCOMM_PORTS=31000-31001 GCOMM_INTERFACES=absent0 GCOMM_TOPOLOGY=/nowhere.xml gcomm doctor
    expect_finding 1 'PROBLEM ports     31000-31001 serve 0 ranks *; set ports = 31000-310*'
    expect_finding 1 'PROBLEM TCP       the node *absent0*'
    expect_finding 1 'PROBLEM gcommd    *nowhere.xml*'
    run gcomm doctor --all
    expect_message "'--all' is not an option; *"
    ((status == 2))
}

@test "a cgroup that would hide GPUs from one another gets a note" {
    mkdir -p shown
    cat >shown/scontrol <<SCRIPT
#!/bin/sh
$(command -v scontrol) "\$@" | sed 's|^TaskPlugin .*|TaskPlugin = task/cgroup|'
SCRIPT
    chmod 755 shown shown/scontrol
    run in_sandbox env PATH="$PWD/shown:$PATH" gcomm doctor
    expect_finding 0 'note    cgroup    ConstrainDevices hides *; have users ask with --gpus-per-node*'
}
