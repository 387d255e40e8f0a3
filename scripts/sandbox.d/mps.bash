# shellcheck shell=bash disable=SC2154
# One CUDA MPS server for all nodes, so that their ranks can use one GPU at the same time.

mps_enter() {
    [[ ! -d $dir/mps ]] || export CUDA_MPS_PIPE_DIRECTORY=$dir/mps CUDA_MPS_LOG_DIRECTORY=$dir/mps
}

mps_start() {
    command -v nvidia-cuda-mps-control >/dev/null || die "--mps: nvidia-cuda-mps-control is not on PATH"
    mkdir -m 1777 "$dir/mps"
    (mps_enter && hosts_detach && hosts_exec head nvidia-cuda-mps-control -d) || die "MPS did not start"
}

mps_stop() {
    [[ ! -d $dir/mps ]] || (mps_enter && hosts_exec head timeout 5 nvidia-cuda-mps-control <<<quit) || true
}
