#!/usr/bin/env bash
# Builds the tools with themselves, and checks that they behave as the originals do.
#
#   run.sh TOOLS CORPUS OUT
#
# TOOLS holds the original binaries. The inputs are the RUN-line tests and every .ll file under CORPUS.
set -euo pipefail
cd "$(dirname "$0")/../.."

mkdir -p "$3/modules"
corpus=$2 out=$(realpath "$3")
export LLVM=${LLVM:-/usr/lib/llvm-22/bin} SELFHOST_MODULES=$out/modules
SELFHOST_TOOLS=$(realpath "$1")
export SELFHOST_TOOLS
triple=x86_64-unknown-linux-gnu
built=$out/$triple/release

# With fat LTO a binary is one module, the standard library included, which rustc leaves unoptimized for the linker.
# Cargo keeps the libraries' IR. It links a binary again only if that is missing.
build() {
    rm -f "$built"/deps/ir_{asm,diff,filecheck,lit,opt,parse,run,verify}-????????????????
    local linker="-Clinker-flavor=gcc -Clinker=$PWD/test-suite/selfhost/link.sh"
    RUSTFLAGS="-Cno-prepopulate-passes -Clinker-plugin-lto $linker" \
        cargo build --release --locked --package ir-cli --target "$triple" --target-dir "$out"
}

# A checksum of all that the tools in a folder write for one input, with their messages and exit codes.
fingerprint() {
    local PATH=$1:$PATH input=$2
    {
        ir-parse "$input" || echo "exit $?"
        ir-opt -O2 -b "$input" -o "$out/optimized.irb" && cat "$out/optimized.irb" &&
            ir-asm -filetype=obj "$out/optimized.irb" || echo "exit $?"
        ir-asm -O0 "$input" || echo "exit $?"
    } 2>&1 | cksum
}

build
"$built/ir-lit" -q test-suite/lit

folders=(test-suite/lit test-suite/examples)
if [ -d "$corpus" ]; then folders+=("$corpus"); else echo "There is no corpus in $corpus."; fi
compared=0 different=0
while IFS= read -r -d '' input; do
    compared=$((compared + 1))
    if [ "$(fingerprint "$SELFHOST_TOOLS" "$input")" != "$(fingerprint "$built" "$input")" ]; then
        different=$((different + 1))
        echo "different output for $input"
    fi
done < <(find -H "${folders[@]}" -name '*.ll' -print0)
echo "The tools built by themselves pass the RUN-line tests, and differ on $different of $compared modules."
[ "$different" = 0 ]
