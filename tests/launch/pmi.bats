#!/usr/bin/env bats
# gcommd as a PMIx and PMI-1 server.
# shellcheck disable=SC2016 # the tasks' shells expand them
load common

setup_file() {
    sandbox_start --gpus 2
}

step() {
    in_sandbox srun --mpi=none -N"$SANDBOX_NODES" --ntasks-per-node=$((4 / SANDBOX_NODES)) --gcomm "$@"
}

@test "PMIx has the job's keys" {
    run step "$PMIX_CLIENT" keys job:pmix.{job.size,univ.size,max.size,app.size,num.nodes} pmix.{appnum,grank,apprank}
    expect_ranks 4 "{}: 4 4 4 4 $SANDBOX_NODES 0 {} {}"
}

@test "PMIx knows which ranks share a node, in a cyclic layout" {
    needs_nodes 2
    run step -m cyclic "$PMIX_CLIENT" keys pmix.{hname,nodeid,lrank,nrank} job:pmix.{lpeers,lldr,local.size} next:pmix.{hname,lrank}
    expect_lines '0: n1 0 0 0 0,2 0 2 n2 0' '1: n2 1 0 0 1,3 1 2 n1 1' '2: n1 0 1 1 0,2 0 2 n2 1' '3: n2 1 1 1 1,3 1 2 n1 0'
}

@test "PMIx's cpuset is the rank's real binding" {
    mapfile -t expected < <(step "$SHOW" cpus | sed 's/ / hwloc:/')
    run step "$PMIX_CLIENT" keys pmix.cpuset
    expect_lines "${expected[@]}"
    run -0 step "$PMIX_CLIENT" keys pmix.locstr
    [[ ${lines[0]} == *:CR[0-9]* ]]
}

@test "the gcomm keys agree with the step table" {
    needs_nodes 2
    run -0 step --gpus-per-node=2 bash -c '
        [[ $("$0" keys gcomm.{port,device} job:gcomm.server) == "$RANK: $("$1" port) $GCOMM_DEVICE $GCOMM_SERVER" ]] &&
        "$0" keys next:gcomm.address' "$PMIX_CLIENT" "$CLAIMANT"
    expect_lines '0: 10.77.0.1' '1: 10.77.0.2' '2: 10.77.0.2' '3: 10.77.0.1'
}

@test "a PMIx fence collects small and large values" {
    for bytes in 1 3000000; do
        run step "$PMIX_CLIENT" fence $bytes
        expect_ranks 4 '{}: read 4 cards'
    done
}

@test "a PMIx get finds a value that no fence has brought" {
    # The last node is asked before any client of its own has connected.
    run step bash -c '((RANK < 2)) || sleep 0.2; exec "$0" direct 5000' "$PMIX_CLIENT"
    expect_ranks 4 '{}: read 4 cards'
}

@test "garbage and silence on either server's port do not stop it" {
    run step bash -c '
        for port in "${PMIX_SERVER_URI21##*:}" "${PMI_PORT##*:}"; do
            exec {silent}<>"/dev/tcp/127.0.0.1/$port" {halting}<>"/dev/tcp/127.0.0.1/$port"
            [[ $PMIX_VERSION != 4.* ]] || printf x >&$halting # libpmix 5 would wait for the rest
            printf "%0400d\n" 7 >"/dev/tcp/127.0.0.1/$port"
        done
        "$0" fence 1 && "$1" 1.1 cmd=barrier_in' "$PMIX_CLIENT" "$PMI_CLIENT"
    expect_ranks 4 '{}: read 4 cards'
}

@test "PMIx_Abort ends the step with its reason and status" {
    run -7 step "$PMIX_CLIENT" abort 7
    expect_message 'rank 3 on n? aborted with status 7: the input is wrong'
}

@test "a fence does not wait for a node that has finished" {
    needs_nodes 2
    run -1 in_sandbox srun -N2 -n2 --gcomm "$PMIX_CLIENT" desert
    expect_message 'the ranks on n2 ended, or cannot be reached, while others wait for them in a PMI fence'
}

@test "a get does not wait for a rank that ended without a value" {
    needs_nodes 2
    run -1 in_sandbox srun -N2 -n2 --gcomm "$PMIX_CLIENT" ask-deserter
    [[ $output == *'rank 0: card.0: '* ]]
}

@test "a rank that fails before it initialises is named" {
    run -9 in_sandbox srun -N1 -n2 --gcomm bash -c '((RANK)) && exit 9; exec "$0" fence 1' "$PMIX_CLIENT"
    expect_message 'rank 1 on n? exited with status 9 before it initialised MPI or PMI, as the others did'
}

@test "Slurm's own PMIx keeps its clients, and libgcomm is told whose namespace it is" {
    run -0 in_sandbox srun --mpi=list
    [[ $output == *pmix_v* ]] || skip "this Slurm has no PMIx"
    run step --mpi=pmix bash -c '[[ $GCOMM_PMIX_NAMESPACE == slurm.pmix.* && $PMIX_NAMESPACE == "$GCOMM_PMIX_NAMESPACE" ]] && "$0" generation' "$CLAIMANT"
    expect_ranks 4 1
    run step bash -c '[[ $GCOMM_PMIX_NAMESPACE == gcomm-* && $PMIX_NAMESPACE == "$GCOMM_PMIX_NAMESPACE" ]] && echo own'
    expect_ranks 4 own
}

@test "Slurm's own PMI-2 keeps its clients" {
    run step --mpi=pmi2 bash -c 'echo "${PMI_FD:+inherited}${PMI_PORT:-}"'
    expect_ranks 4 inherited
}

@test "PMI 1.0 and 1.1 share values across a barrier" {
    for version in 1.0 1.1; do
        run step "$PMI_CLIENT" $version 'cmd=put kvsname=k key=card{rank} value=a=b c{rank}' cmd=barrier_in 'cmd=get kvsname=k key=card{next}'
        expect_lines "$(for rank in {0..3}; do echo "$rank: cmd=get_result rc=0 value=a=b c$(((rank + 1) % 4))"; done)"
    done
}

@test "tasks inherit a PMI socket only on request, and it serves one program after another" {
    local twice=(bash -c 'echo "${PMI_FD:-called}"; "$0" 1.0 cmd=barrier_in && "$0" 1.1 cmd=barrier_in' "$PMI_CLIENT")
    run step --gpus-per-node=2 "${twice[@]}"
    expect_ranks 4 called
    GCOMM_PMI=fd run -0 gcomm run -n 2 "${twice[@]}"
    [[ ${#lines[@]} == 2 && ${lines[0]} == [0-9]* && ${lines[1]} == [0-9]* ]]
}

@test "PMI-1 describes the layout" {
    needs_nodes 2
    run step "$PMI_CLIENT" 1.1 'cmd=get key=PMI_process_mapping'
    expect_ranks 4 '{}: cmd=get_result rc=0 value=(vector,(0,2,2))'
    run step -m cyclic "$PMI_CLIENT" 1.1 'cmd=get key=PMI_process_mapping'
    expect_ranks 4 '{}: cmd=get_result rc=0 value=(vector,(0,2,1))'
}

@test "PMI-1 answers what it cannot do with an error" {
    run gcomm run -n 1 "$PMI_CLIENT" 1.1 'cmd=get key=absent' "cmd=put key=k value=$(printf 'x%.0s' {1..1024})" 'cmd=lookup_name service=s' cmd=get_universe_size
    expect_lines '0: cmd=get_result rc=-1 msg=key_not_found' '0: cmd=put_result rc=-1 msg=key_or_value_of_wrong_length' \
        '0: cmd=lookup_result rc=-1 msg=not_supported' '0: cmd=universe_size size=1 rc=0'
    run -1 gcomm run -n 1 "$PMI_CLIENT" 2.0
    [[ $output == 'cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=-1' ]]
}

@test "a PMI-1 request that has no answer ends the step" {
    run -1 timeout 10 gcomm run -n 1 "$PMI_CLIENT" 1.1 cmd=dance
    expect_message "rank 0 sent the request 'dance', which is not part of PMI-1"
    run -1 timeout 10 gcomm run -n 1 "$PMI_CLIENT" 1.1 mcmd=spawn
    expect_message 'rank 0 tried to spawn processes*'
    run -1 timeout 10 gcomm run -n 1 "$PMI_CLIENT" 1.1 "cmd=put key=k value=$(printf 'x%.0s' {1..3000})"
    expect_message 'rank 0 sent a PMI request of more than 2048 bytes'
}

@test "PMI-1's abort ends the step with its status" {
    run -5 step bash -c '((RANK == 2)) && exec "$0" 1.0 "cmd=abort exitcode=5"; exec sleep 60' "$PMI_CLIENT"
    expect_message 'rank 2 on n? aborted with status 5'
}

@test "a PMI-1 barrier does not wait for a rank that has ended" {
    run -1 step bash -c '((RANK == 3)) || exec "$0" 1.1 cmd=barrier_in' "$PMI_CLIENT"
    expect_message 'rank 3 on n? ended while other ranks wait for it in a PMI fence'
}
