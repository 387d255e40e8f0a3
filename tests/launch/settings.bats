#!/usr/bin/env bats
# Flags, variables and gcomm.conf.
# shellcheck disable=SC2016,SC2030,SC2031 # the ranks' shells expand them; each test has its own variables
load common

setup_file() {
    sandbox_start --nodes 1 --gpus 2
}

conf() {
    export GCOMM_CONF=$SANDBOX_HOME/$BATS_TEST_NUMBER.conf
    printf '%b\n' "$@" >"$GCOMM_CONF"
}

@test "srun, sbatch and salloc list every flag" {
    for program in srun sbatch salloc; do
        run -0 in_sandbox $program --help
        for flag in '' -bind -gpus -transport -provide -mps -report -timeout; do
            [[ $output == *"--gcomm$flag="* ]]
        done
    done
}

@test "the manual and the sample file list every setting" {
    conf 'nonsense = 1'
    run -2 gcomm run -n 1 true
    read -ra keys <<<"${output##*use one of }"
    ((${#keys[@]} > 10))
    for key in "${keys[@]%,}"; do
        grep -q "| \`$key\` *|.*\`GCOMM_${key^^}\`" "$BATS_TEST_DIRNAME/../../docs/launch.md"
        grep -q "^#$key = " "$BATS_TEST_DIRNAME/../../etc/gcomm.conf"
    done
}

@test "the sample file is valid with every line switched on, and changes nothing" {
    conf "$(sed -E 's/^#([a-z_]+ = )/\1/' "$BATS_TEST_DIRNAME/../../etc/gcomm.conf")"
    run in_sandbox srun "$SHOW" GCOMM_SIZE
    expect_lines '0: -'
    run in_sandbox srun -n2 --gcomm "$SHOW" OMP_PLACES
    expect_ranks 2 '{}: cores'
}

@test "a bad value is refused with the valid ones, before anything is queued" {
    before=$(in_sandbox sbatch --parsable --output=/dev/null --wrap true)
    run -1 in_sandbox srun --gcomm-bind=cores true
    expect_message "--gcomm-bind: 'cores' is not valid; use one of auto|none"
    run -1 in_sandbox sbatch --gcomm-timeout=soon --wrap true
    expect_message "--gcomm-timeout: 'soon' is not valid; use a whole number from 0 to *"
    run -1 in_sandbox sbatch <<<$'#!/bin/sh\n#SBATCH --gcomm-provide=nccl,ucx'
    expect_message "--gcomm-provide: 'nccl,ucx' is not valid; use none, or one or more of nccl,mpi"
    GCOMM_GPUS=mine run -1 in_sandbox salloc --gcomm true
    expect_message "GCOMM_GPUS: 'mine' is not valid; use one of all|own"
    (($(in_sandbox sbatch --parsable --output=/dev/null --wrap true) == before + 1))
}

@test "every flag implies --gcomm, a variable does not, and --gcomm=off wins" {
    run in_sandbox srun --gcomm-transport=tcp "$SHOW" GCOMM_SIZE
    expect_lines '0: 1'
    GCOMM_BIND=none run in_sandbox srun "$SHOW" GCOMM_SIZE
    expect_lines '0: -'
    run in_sandbox srun --gcomm=off --gcomm-report "$SHOW" GCOMM_SIZE
    expect_lines '0: -'
}

@test "a flag outranks a variable, which outranks the file" {
    local step=(in_sandbox srun -n2 --gpus=2 --gcomm)
    conf 'gpus = own'
    run "${step[@]}" "$SHOW" CUDA_VISIBLE_DEVICES
    expect_ranks 2 '{}: {}'
    GCOMM_GPUS=all run "${step[@]}" "$SHOW" CUDA_VISIBLE_DEVICES
    expect_ranks 2 '{}: 0,1'
    GCOMM_GPUS=all run "${step[@]}" --gcomm-gpus=own "$SHOW" CUDA_VISIBLE_DEVICES
    expect_ranks 2 '{}: {}'
}

@test "a site can turn gcomm on for every step" {
    conf 'enable = on'
    run in_sandbox srun "$SHOW" GCOMM_SIZE
    expect_lines '0: 1'
    run in_sandbox srun --gcomm=off "$SHOW" GCOMM_SIZE
    expect_lines '0: -'
}

@test "a site can refuse gcomm to every job, whatever the user sets" {
    mkdir -p site/{etc,lib/slurm}
    ln -s "$GCOMM_PREFIX/libexec" site
    cp "$SANDBOX/spank_gcomm.so" site/lib/slurm
    echo 'Enable = never' >site/etc/gcomm.conf
    echo "optional $PWD/site/lib/slurm/spank_gcomm.so" >site/plugstack.conf
    sed "s|^PlugStackConfig=.*|PlugStackConfig=$PWD/site/plugstack.conf|" "$SANDBOX/slurm.conf" >site/slurm.conf
    local site=(in_sandbox env SLURM_CONF="$PWD/site/slurm.conf")
    conf 'enable = on'
    for asking in 'srun --gcomm true' 'GCOMM_ENABLE=on srun true' 'sbatch --gcomm-report --wrap true'; do
        # shellcheck disable=SC2086 # its words
        run -1 "${site[@]}" $asking
        expect_message "this site has switched gcomm off (enable = never in $PWD/site/etc/gcomm.conf); leave out *"
    done
    run "${site[@]}" srun "$SHOW" GCOMM_SIZE
    expect_lines '0: -'
}

@test "a site can switch either protocol off" {
    conf 'pmix = off'
    run in_sandbox srun --gcomm "$SHOW" PMIX_RANK PMI_RANK
    expect_lines '0: - 0'
    conf 'pmi = No'
    run in_sandbox srun --gcomm "$SHOW" PMIX_RANK PMI_RANK
    expect_lines '0: 0 -'
}

@test "a bad line is named with its number, and stops only steps that use gcomm" {
    conf '# a comment' '' 'ports = 80-90'
    run -1 in_sandbox srun --gcomm true
    expect_message "$GCOMM_CONF line 3: ports: '80-90' is not valid; use any, or a range *"
    run in_sandbox srun echo untouched
    expect_lines untouched
}

@test "where gcomm is on for all, a bad line costs the other steps a warning, and gcomm" {
    conf 'enable = on' 'ports = 80-90'
    run -0 in_sandbox srun "$SHOW" GCOMM_SIZE
    expect_message "this step runs without gcomm, because of $GCOMM_CONF line 2: ports: *"
    [[ ${lines[-1]} == '0: -' ]]
    run -1 in_sandbox srun --gcomm true
    expect_message "$GCOMM_CONF line 2: ports: *"
}

@test "each kind of bad file gets its own message" {
    conf 'bind = none' 'bind none' 'colour = red'
    run -2 gcomm run -n 1 true
    expect_message '* line 2: write `key = value`*'
    conf 'bind = none' 'bind = auto'
    run -2 gcomm run -n 1 true
    expect_message '* line 2: bind is set a second time; keep one'
    conf "topology = /$(printf 'x%.0s' {1..300})"
    run -2 gcomm run -n 1 true
    expect_message '* line 1 is too long*'
    conf '# old\rbind = none'
    run -2 gcomm run -n 1 true
    expect_message '* line 1 has a carriage return*'
    GCOMM_CONF=/no/such/file run -2 gcomm run -n 1 true
    expect_message 'cannot read /no/such/file: No such file or directory'
}

@test "a file saved on Windows, indented and commented, reads the same" {
    conf "\xef\xbb\xbf# $(printf 'long %.0s' {1..100})\r" '[gcomm]\r' 'report=no\r' '\tBind = none  # for now\r'
    run gcomm run -n 2 "$SHOW" OMP_PLACES
    expect_ranks 2 '{}: -'
}

@test "so do quotes, spaces around a dash, and spaces from a web page" {
    conf 'ports\xc2\xa0=\xc2\xa0"31000 - 31999"' "transport = 'tcp'"
    run -0 in_sandbox gcomm doctor
    [[ $output == *'31000-31999 serve'* && $output == *'as transport = tcp'* ]]
}

@test "a topology file that a node cannot read is named" {
    GCOMM_TOPOLOGY=/no/such.xml run -1 in_sandbox srun -n2 --gcomm true
    expect_message 'node n1 cannot read its topology (topology = /no/such.xml): *'
}
