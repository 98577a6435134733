# `make run` shows the tools at work, and `make test` tests them. Both need only Rust, make and cc.

PREFIX ?= $(HOME)/.local
TARGET := $(or $(CARGO_TARGET_DIR),target)
BIN := $(TARGET)/release
TOOLS := $(notdir $(basename $(wildcard ir-cli/src/bin/*.rs)))
EXAMPLE := test-suite/examples/squares.ll
OUT := $(TARGET)/example
CORPUS ?= $(TARGET)/corpus

.PHONY: build run test test-llvm selfhost fuzz rule-coverage bench lint dist install uninstall clean

build:
	cargo build --release --locked --package ir-cli

run: build
	@mkdir -p $(OUT)
	@echo '=== Before'
	$(BIN)/ir-parse $(EXAMPLE) | tee $(OUT)/before.ll
	$(BIN)/ir-verify $(OUT)/before.ll
	@echo '=== After'
	$(BIN)/ir-opt -passes=inline,sccp,dce $(OUT)/before.ll | tee $(OUT)/after.ll
	@echo '=== Compiled, linked and run'
	$(BIN)/ir-asm -o $(OUT)/squares.o < $(OUT)/after.ll
	$(CC) $(OUT)/squares.o -o $(OUT)/squares
	$(OUT)/squares

test:
	cargo build --locked --package ir-cli
	cargo test --locked --workspace

# The tests that need clang 22, LLVM 22 with lld, a C++ compiler, gdb and Csmith.
test-llvm:
	cargo test --locked --package test-suite --features llvm --test with_llvm

# Builds the tools with themselves, and compares the two builds on the .ll files under CORPUS. Needs LLVM's opt.
selfhost: build
	test-suite/selfhost/run.sh $(BIN) '$(CORPUS)' $(TARGET)/selfhost

# The long hunts for faults, which need LLVM 22 and Csmith. docs/fuzzing.md describes them.
FUZZ := IR_TOOLS_BIN=$(BIN) cargo run --locked --package test-suite --bin ir-fuzz --
fuzz: build
	$(FUZZ) programs --count 20000
	$(FUZZ) rules --count 2000000
	$(FUZZ) all-pairs 3
	$(FUZZ) stress --count 5000
	$(FUZZ) csmith --count 5000
	for parser in text binary pipeline checks assembly; do test-suite/fuzz-parsers/run $$parser || exit; done

# Lists the lines of the rewrite rules and of the folder that those hunts never run.
rule-coverage:
	test-suite/rule-coverage.sh $(TARGET)

# Times the tools beside LLVM 22, in about ten minutes. docs/performance.md says what it needs.
bench: build
	IR_TOOLS_BIN=$(BIN) cargo run --locked --package test-suite --bin ir-bench -- --chart $(TARGET)/performance.svg $(BENCH)

lint:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --all-features -- -D warnings

# An archive of the tools with their man pages, shell completions and manual, laid out as under a prefix.
DIST := ir-tools-$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-$(shell uname -m)-linux
dist: build
	rm -rf $(TARGET)/$(DIST)
	install -D -s -t $(TARGET)/$(DIST)/bin $(addprefix $(BIN)/,$(TOOLS))
	cargo run --release --locked --package ir-cli --example manuals $(TARGET)/$(DIST)/share
	mkdir -p $(TARGET)/$(DIST)/share/doc/ir-tools
	cp -R README.md docs $(TARGET)/$(DIST)/share/doc/ir-tools
	tar -czf $(TARGET)/$(DIST).tar.gz --owner=0 --group=0 -C $(TARGET) $(DIST)

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install $(addprefix $(BIN)/,$(TOOLS)) '$(DESTDIR)$(PREFIX)/bin'

uninstall:
	cd '$(DESTDIR)$(PREFIX)/bin' && rm -f $(TOOLS)

clean:
	cargo clean
