# Runs these tests under LLVM's own lit, FileCheck, not, count and split-file. ir-lit does not read this file.
#
#   lit -sv test-suite/lit --param tools=target/release --param llvm=/usr/lib/llvm-22/bin
import os

import lit.formats

tools = os.path.abspath(lit_config.params.get("tools", "target/release"))
llvm = lit_config.params.get("llvm", "/usr/lib/llvm-22/bin")

config.name = "ir-tools"
config.suffixes = [".ll", ".test"]
config.excludes = ["Inputs"]
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(tools, "lit-output")
config.environment["PATH"] = os.pathsep.join([tools, llvm, os.environ["PATH"]])
