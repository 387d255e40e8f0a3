# shellcheck shell=bash
load ../runtime/common

export SCENE=$GCOMM_BUILD/tests/shmem/scene
