# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the tools' parser into a filter, with checkers. Writes only under $(OUT).

OUT ?= $(abspath ../../../build/tests/unit/parse)
COMMON := ../../../tools/common

$(OUT)/sroce-parse: filter.c $(wildcard $(COMMON)/*.[ch]) Makefile
	@mkdir -p $(@D)
	@$(CC) -std=gnu11 -Wall -Wextra -Werror -g -I$(COMMON) \
		-fsanitize=address,undefined -fno-sanitize-recover=all \
		-o $@ $(filter %.c,$^)
