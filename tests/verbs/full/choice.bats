#!/usr/bin/env bats
# Which cards a step uses, and what it says if it can use none.
load ../common

setup_file() {
    guest_start 3000
}

teardown_file() {
    guest_stop
}

falls_back_or_refuses() {
    falls_back "$@"
    refuses "$@"
}

@test "without libibverbs" {
    in_guest install -D -m 644 /dev/null /run/session/lib/libibverbs.so.1
    falls_back_or_refuses 'n[12] cannot load libibverbs (*); install rdma-core*' \
        env LD_LIBRARY_PATH="/run/session/lib:$GCOMM_PREFIX/lib"
}

@test "with a limit on locked memory that is too low for the library, or for the chunks" {
    refuses 'n[12] lets a rank lock only 16 KiB of memory; set *ulimit -l unlimited*' prlimit --memlock=16384
    falls_back_or_refuses 'n[12] *; set *ulimit -l unlimited*' "$ON_RAILS" prlimit --memlock=1500000
}

@test "with the budget spent" {
    falls_back_or_refuses 'n[12] lets a rank register only 2 MiB of memory; raise GCOMM_REGISTERED_MIB' \
        "$ON_RAILS" env GCOMM_REGISTERED_MIB=2
}

@test "with a budget for one card" {
    run on_rails 2 env GCOMM_REGISTERED_MIB=4 "$TRAFFIC" sums
    expect_lines 'gcomm: using fewer RDMA cards than planned, because n1 lets a rank register only 4 MiB of memory; raise GCOMM_REGISTERED_MIB'
}

@test "with no budget for symmetric memory" {
    run on_rails 2 env GCOMM_REGISTERED_MIB=6 "$TRAFFIC" sizes
    expect_message 'large messages take an extra copy, because n[12] lets a rank register only 6 MiB of memory; *'
    ((status == 0))
}

@test "without a route" {
    falls_back 'n1 has no RDMA route to n2 (rxe0 to rxe3: *); check *' env N1_NICS=rxe0 N2_NICS=rxe3 "$ON_RAILS"
}

@test "a name that matches no card, or a budget that is no number, is an error" {
    run in_guest step -n 2 env N2_NICS=rxe1,mlx5_0 "$ON_RAILS" "$TRAFFIC" sums
    expect_error "*n2 has no RDMA card 'mlx5_0', which GCOMM_NICS names; it has rxe?,rxe?,rxe?,rxe?"
    run in_guest step -n 2 env GCOMM_REGISTERED_MIB=1G "$TRAFFIC" sums
    expect_error "*n1 has GCOMM_REGISTERED_MIB='1G', which is not a number from 1 to *"
}

@test "ranks whose planned cards are on different rails use others, in silence" {
    run in_guest step -n 8 --gcomm-report true
    grep -E '^gcomm: 0 .* rxe0$' <<<"$output"
    grep -E '^gcomm: 7 .* rxe3$' <<<"$output"
    run on_rails 8 "$TRAFFIC" sums
    expect_lines ''
}

@test "under Slurm's own PMIx, ranks find the cards themselves" {
    carries 100 in_guest step -n 2 --gcomm=off --mpi=pmix "$ON_RAILS" "$TRAFFIC" sizes
    expect_lines ''
}

@test "with transport = tcp, the cards carry nothing" {
    counts=$(in_guest count_packets)
    run in_guest step -n 2 --gcomm-transport=tcp "$TRAFFIC" sums
    expect_lines ''
    [[ $(in_guest count_packets) == "$counts" ]]
}

@test "ports whose MTUs differ use the smaller" {
    in_guest outside ip link set v3 mtu 1500
    carries 100 on_rails 2 "$TRAFFIC" sizes
    expect_lines ''
}

@test "a rail that connects but carries nothing is left out, with one line" {
    in_guest outside ip neighbour replace 10.77.1.2 lladdr 02:00:00:00:00:01 dev v2
    mapfile -t before < <(in_guest count_packets)
    run on_rails 2 "$TRAFFIC" sizes
    mapfile -t after < <(in_guest count_packets)
    in_guest outside ip neighbour delete 10.77.1.2 dev v2
    expect_message 'using fewer RDMA cards than planned, because n? has no RDMA route to n? (rxe[23] to rxe[23]: no answer); check *'
    ((status == 0))
    echo "packets before: ${before[*]}; after: ${after[*]}"
    ((after[1] - before[1] > 100 && after[3] == before[3]))
}

@test "with link-local IPv6 addresses alone" {
    for cable in v0 v1 v2 v3; do in_guest outside ip -4 address flush dev $cable; done
    carries 100 on_rails 2 "$TRAFFIC" sizes
    expect_lines ''
}

@test "with no active port, TCP is used in silence" {
    for cable in v0 v1 v2 v3; do in_guest outside ip link set $cable down; done
    run in_guest step -n 2 "$TRAFFIC" sums
    expect_lines ''
    run in_guest step -n 2 --gcomm=off --mpi=pmix "$TRAFFIC" sums
    expect_lines ''
    run in_guest step -n 2 --gcomm-transport=verbs "$TRAFFIC" sums
    expect_error 'transport = verbs, but node n[12] has no RDMA card with an active port*'
}
