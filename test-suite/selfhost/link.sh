#!/usr/bin/env bash
# Stands in for rustc's linker: compiles the bitcode among the arguments with our tools, and hands the result to cc.
# LLVM only drops what nothing refers to, and turns the rest into text. run.sh sets the variables.
set -euo pipefail

arguments=()
for argument in "$@"; do
    if [[ $argument == *.o && $(head -c 2 "$argument") == BC ]]; then
        name=$(basename "$argument")
        module=$SELFHOST_MODULES/${name%%-*}
        "$LLVM/opt" -S -passes=globaldce -strip-debug "$argument" -o "$module.ll"
        "$SELFHOST_TOOLS/ir-opt" -O2 -b "$module.ll" | "$SELFHOST_TOOLS/ir-asm" -o "$module.o"
        arguments+=("$module.o")
    elif [[ $argument != -Wl,-plugin-opt* ]]; then
        arguments+=("$argument")
    fi
done
exec cc "${arguments[@]}"
