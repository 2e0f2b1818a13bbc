# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Runs libFuzzer on the module's parser. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/unit/fuzz)
RUNS ?= 500000
SEED ?= 3
GUIDANCE ?= -use_cmp=0
CFLAGS ?= -O1 -g
WIRE := ../../../kernel/wire
ALL_CFLAGS = -std=gnu11 -Wall -Wextra $(if $(WERROR),-Werror) -I../include \
	-iquote ../../../kernel -fno-strict-aliasing -fno-sanitize-recover=all \
	-fsanitize=fuzzer,address,undefined $(CFLAGS)

.PHONY: check

# It allocates nothing, and the leak checker needs ptrace.
check: $(OUT)/sroce-fuzz
	@ASAN_OPTIONS=detect_leaks=0 $< -seed=$(SEED) -runs=$(RUNS) -max_len=64 \
		-len_control=0 $(GUIDANCE) -artifact_prefix=$(OUT)/

$(OUT)/sroce-fuzz: parser.c $(WIRE)/packet.c $(WIRE)/opcode.c $(WIRE)/extension.c \
		$(wildcard $(WIRE)/*.h ../include/linux/*.h) Makefile
	@mkdir -p $(@D)
	@clang $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^)
