#!/usr/bin/env bash
# Lists the lines of the rewrite rules and of the folder that the hunts never run.
# Usage: rule-coverage.sh TARGET-FOLDER
set -euo pipefail
llvm=${LLVM_BIN:-/usr/lib/llvm-22/bin}
folder=$(realpath -m "$1/coverage")

# Build scripts are instrumented too, and their counts are not wanted.
LLVM_PROFILE_FILE=/dev/null RUSTFLAGS=-Cinstrument-coverage \
    cargo build --locked --target-dir "$folder" --package ir-cli --bin ir-opt --bin ir-asm
rm -f "$folder"/*.profraw
export IR_TOOLS_BIN=$folder/debug LLVM_PROFILE_FILE=$folder/%m.profraw
cargo run --locked --package test-suite --bin ir-fuzz -- rules --count 200000
cargo run --locked --package test-suite --bin ir-fuzz -- programs --count 1000

"$llvm/llvm-profdata" merge "$folder"/*.profraw -o "$folder/counts"
"$llvm/llvm-cov" show "$IR_TOOLS_BIN/ir-opt" -instr-profile="$folder/counts" -show-instantiations=false \
    ir-opt/src/scalar/combine/rules ir-core/src/fold | grep -E '\.rs:$|^ *[0-9]+\| +0\|'
