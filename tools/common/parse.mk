# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Lets the Makefiles in the folders beside this one compile the parser with
# their own rules and flags. Each first sets OUT.

vpath parse_%.c ../common

PARSE_OBJECTS := $(OUT)/parse_address.o $(OUT)/parse_quantity.o
