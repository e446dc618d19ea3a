#!/bin/sh
# Writes the MIR of gemm.cl as it stands before each of the three passes. Needs clang-22, opt-22 and llc-22.
# opt drops the callable copy that clang makes of each OpenCL kernel.
set -eu
cd "$(dirname "$0")"

snapshot() {
  {
    echo "# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -run-pass=$2 -o - %s"
    echo "# Generated from gemm.cl by generate.sh."
    clang-22 -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -cl-std=CL2.0 -O2 -fno-ident -S -emit-llvm -o - gemm.cl |
      opt-22 -passes=internalize,globaldce -internalize-public-api-list=gemm |
      llc-22 -stop-before="$2" -simplify-mir -o -
  } >"$1.mir"
}

snapshot fold si-fold-operands
snapshot shrink si-shrink-instructions
snapshot waits si-insert-waitcnts
