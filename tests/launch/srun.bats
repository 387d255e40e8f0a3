#!/usr/bin/env bats
# Steps, jobs and launchers inside one another.
# shellcheck disable=SC2016 # the tasks' shells expand them
load common

setup_file() {
    sandbox_start --nodes 3 --gpus 0
}

@test "a step without the flag is untouched" {
    run -0 in_sandbox srun env -u GCOMM_BUILD -u GCOMM_PREFIX
    run ! grep -E '^(SLURM_)?GCOMM_(RANK|SERVER|KEY|HUB|ENABLE)|^PMIX?_|^RANK=' <<<"$output"
}

@test "ranks on one node reach one another" {
    run in_sandbox srun -N1 -n8 -w n1 --gcomm "$CLAIMANT" ring
    expect_ranks 8 '{} of 8 on n1'
}

@test "ranks on uneven nodes reach one another" {
    needs_nodes 2
    run in_sandbox srun -n4 -w n1,n1,n1,n2 -m arbitrary --gcomm "$CLAIMANT" ring
    expect_lines "$(for_ranks 3 '{} of 4 on n1')" '3 of 4 on n2'
}

@test "local ranks ascend in a cyclic layout" {
    needs_nodes 2
    run in_sandbox srun -N2 --ntasks-per-node=2 -m cyclic --gcomm "$SHOW" node GCOMM_LOCAL_RANK LOCAL_WORLD_SIZE MASTER_ADDR
    expect_lines '0: n1 0 2 10.77.0.1' '1: n2 0 2 10.77.0.1' '2: n1 1 2 10.77.0.1' '3: n2 1 2 10.77.0.1'
}

@test "--export=NONE changes nothing" {
    run in_sandbox srun -N"$SANDBOX_NODES" -n4 --export=NONE --gcomm "$CLAIMANT" generation
    expect_ranks 4 1
}

@test "the step's key reaches neither the tasks nor the daemon's arguments or environment" {
    run -0 in_sandbox srun --gcomm bash -c '
        env; for pid in $(pgrep -u "$UID" -x gcommd); do [[ $(readlink /proc/$pid/cwd) != / ]] || cat /proc/$pid/{cmdline,environ}; done | tr "\0" "\n"'
    grep -qx gcommd <<<"$output"
    run ! grep SLURM_GCOMM_ <<<"$output"
}

@test "gcommd holds no privilege" {
    run in_sandbox srun --gcomm bash -c '
        pid=$(ss -Hxlp "src @$GCOMM_SERVER" | grep -oP "pid=\K\d+")
        diff <(grep -E "^(Uid|Gid|Groups|CapEff|CapPrm)" /proc/$pid/status) <(grep -E "^(Uid|Gid|Groups|CapEff|CapPrm)" /proc/$$/status) && echo same'
    expect_lines same
}

@test "#SBATCH --gcomm covers the steps of each job of an array, and the script is no rank" {
    cat >job <<SCRIPT
#!/bin/bash
#SBATCH --gcomm --ntasks=2 --array=1-2 --export=NONE --output=array%a
echo "script: \${GCOMM_RANK-no rank}"
srun "$CLAIMANT" generation
srun -n1 -N1 --gcomm=off "$SHOW" GCOMM_SIZE
SCRIPT
    in_sandbox sbatch --wait job
    for file in array1 array2; do
        run cat $file
        expect_lines 'script: no rank' 1 1 '0: -'
    done
}

@test "a batch job's other nodes reach an srun that runs on its first" {
    needs_nodes 3
    in_sandbox sbatch --wait -N3 --gcomm-bind=none --output=batch --wrap "srun '$CLAIMANT' ring"
    run cat batch
    expect_lines '0 of 3 on n1' '1 of 3 on n2' '2 of 3 on n3'
}

@test "salloc's flags reach its steps" {
    run in_sandbox salloc --quiet -n2 --gcomm-bind=none bash -c '"$0" GCOMM_SIZE; srun "$0" GCOMM_SIZE OMP_PLACES' "$SHOW"
    expect_lines '-: -' '0: 2 -' '1: 2 -'
}

@test "--multi-prog is one world" {
    printf '%s\n' "0 $CLAIMANT ring" "1-2 /usr/bin/env $CLAIMANT ring" >programs
    run in_sandbox srun -N1 -w n1 -n3 --gcomm --multi-prog programs
    expect_ranks 3 '{} of 3 on n1'
}

@test "a heterogeneous job is one world, whichever component has the flag" {
    needs_nodes 2
    run in_sandbox srun --quiet -w n2 -n1 "$CLAIMANT" ring : -w n1 -n2 --gcomm "$CLAIMANT" ring
    expect_lines '0 of 3 on n2' '1 of 3 on n1' '2 of 3 on n1'
}

@test "20 overlapping steps do not clash" {
    run -0 in_sandbox salloc --quiet -N"$SANDBOX_NODES" -n3 --gcomm bash -c '
        mkdir ready
        for step in {1..20}; do
            srun --overlap bash -c "touch ready/$step; until [ \$(ls ready | wc -l) = 20 ]; do sleep 0.5; done
                                    $0 ring && $1 fence 10 && echo port \$MASTER_PORT" &
        done
        wait' "$CLAIMANT" "$PMIX_CLIENT"
    (($(grep -c ' of 3 on n' <<<"$output") == 60 && $(grep -c 'read 3 cards' <<<"$output") == 60))
    (($(grep ^port <<<"$output" | sort -u | wc -l) == 20))
}

@test "programs run one after another under a wrapper that closes descriptors" {
    run in_sandbox srun -N"$SANDBOX_NODES" -n3 --gcomm bash -c '
        for fd in {3..40}; do exec {fd}>&-; done
        "$0" generation && "$1" 1.1 cmd=barrier_in && "$1" 1.1 cmd=barrier_in && "$0" generation' "$CLAIMANT" "$PMI_CLIENT"
    expect_lines 1 1 1 2 2 2
}

@test "an inner srun drops what the outer step exported" {
    local outer=(in_sandbox salloc --quiet -N1 -n3 srun -n2 --gcomm bash -c '((RANK)) || srun --overlap "$@"' -)
    run "${outer[@]}" -n3 "$SHOW" GCOMM_SERVER RANK PMIX_NAMESPACE PMI_PORT OMP_PLACES
    expect_ranks 3 '{}: - - - - -'
    run "${outer[@]}" -n3 --gcomm "$SHOW" RANK WORLD_SIZE PMIX_RANK
    expect_ranks 3 '{}: {} 3 {}'
}

@test "signals for the tasks leave the daemons alone" {
    run in_sandbox srun -N"$SANDBOX_NODES" -n3 --gcomm bash -c '
        trap "got=1" USR1; "$0" fence 1 >/dev/null
        ((RANK)) || scancel --signal=USR1 "$SLURM_JOB_ID.$SLURM_STEP_ID" &
        until [[ $got ]]; do read -rt 0.05 <> <(:); done; "$1" generation' "$PMIX_CLIENT" "$CLAIMANT"
    (($(grep -cx 1 <<<"$output") == 3))
}

@test "a program that never calls gcomm keeps Slurm's usual behaviour" {
    run -3 in_sandbox srun -N"$SANDBOX_NODES" -n3 --gcomm bash -c '((RANK)) || exit 3; sleep 2.5; echo finished'
    (($(grep -c finished <<<"$output") == 2))
    [[ $output != *gcomm:* ]]
}

@test "a notice is printed once for the step" {
    run in_sandbox srun -N"$SANDBOX_NODES" -n6 --gcomm "$CLAIMANT" 'notice=a slower path'
    expect_lines 'gcomm: a slower path'
}

@test "only the step's first notice about a topic is printed" {
    run -0 in_sandbox srun -N"$SANDBOX_NODES" -n6 --gcomm bash -c '"$0" about-verbs "notice=from $RANK"' "$CLAIMANT"
    expect_message 'from [0-5]'
}

@test "a fatal report is printed once, ends every task, and fails srun" {
    run -1 in_sandbox srun -N"$SANDBOX_NODES" -n6 --gcomm bash -c '((RANK < 3)) && exec sleep 60; "$0" fatal=broken wait' "$CLAIMANT"
    expect_message broken
}

@test "nothing outlives a step that is killed outright" {
    run ! in_sandbox srun -N"$SANDBOX_NODES" -n3 --gcomm bash -c '
        echo "$(ss -Hxlp "src @$GCOMM_SERVER" | grep -oP "pid=\K\d+") $PMIX_SERVER_TMPDIR" >"left$RANK"
        "$0" fence 1; ((RANK)) || scancel --signal=KILL "$SLURM_JOB_ID.$SLURM_STEP_ID"; sleep 60' "$PMIX_CLIENT"
    for file in left{0..2}; do
        read -r pid folder <"$file"
        eventually has_ended "$pid"
        [[ $folder == /tmp/gcomm-* && ! -e $folder ]]
    done
}

@test "a daemon that its user has stopped does not hold the node" {
    in_sandbox srun --gcomm bash -c '
        ss -Hxlp "src @$GCOMM_SERVER" | grep -oP "pid=\K\d+" >stopped; kill -STOP "$(<stopped)"'
    eventually has_ended "$(<stopped)"
}

@test "--gcomm-report shows the ranks, the transport and the phases" {
    needs_nodes 2
    run -0 in_sandbox srun -N2 --ntasks-per-node=6 -m cyclic --gcomm-report true
    [[ ${lines[0]} == 'gcomm: RANK  NODE  CPUS'* ]]
    for rank in {0..11}; do [[ ${lines[rank + 1]} =~ ^gcomm:\ $rank\ +n$((rank % 2 + 1))\ +[0-9] ]]; done
    [[ ${lines[13]} == *'transport: shared memory inside nodes and TCP between them'* ]]
    [[ ${lines[14]} == *'topology '*' ms, PMIx server '*' ms'* && ${lines[15]} == *'registration '* ]]
}

@test "verbs is tried only if every node has a card, and is required where it is named" {
    needs_nodes 2
    load ../plan/topology
    topology_write card.xml "$(topology_nic 0000:01:00.0 mlx5_0)" ''
    topology_write none.xml '' ''
    export GCOMM_TOPOLOGY=$PWD/card.xml
    local step=(in_sandbox srun -w 'n[1-2]' -n2 --gcomm) choice=0 setting
    for setting in tcp auto verbs; do
        run "${step[@]}" --gcomm-transport=$setting "$CLAIMANT" transport
        expect_ranks 2 "$((choice++)) mlx5_0"
    done
    on_host n2 mount --bind none.xml card.xml
    run "${step[@]}" "$CLAIMANT" transport
    expect_lines '0 mlx5_0' '0 '
    run -0 "${step[@]}" --gcomm-report true
    [[ $output == *'TCP between them, because node n2 has no RDMA card with an active port'* ]]
    run -1 "${step[@]}" --gcomm-transport=verbs true
    expect_message 'transport = verbs, but node n2 has no RDMA card with an active port; *--gcomm-transport=auto'
}
