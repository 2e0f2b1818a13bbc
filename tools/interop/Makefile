# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds and installs sroce-interop. Writes only under $(OUT).
#   make OUT=/absolute/folder [WERROR=1] [DESTDIR=] [PREFIX=] all | install | uninstall
# A copy of this folder and ../common needs no make:
#   cc -O2 -o sroce-interop *.c ../common/*.c -libverbs

OUT ?= $(abspath ../../build/tools/interop)
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
CFLAGS ?= -O2 -g

include ../common/parse.mk

MANUAL := $(PREFIX)/share/man/man1/sroce-interop.1
OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(sort $(wildcard *.c))) $(PARSE_OBJECTS)
Q := $(if $(filter 1,$(V)),,@)

OUR_CFLAGS := -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes \
	$(if $(filter 1,$(WERROR)),-Werror) -include ../../uapi/sroce-version.h

.PHONY: all install uninstall
.DELETE_ON_ERROR:

all: $(OUT)/sroce-interop

$(OUT)/sroce-interop: $(OBJECTS)
	@echo "  LD      tools/interop/$(@F)"
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -libverbs

$(OUT)/%.o: %.c Makefile
	@echo "  CC      tools/interop/$<"
	@mkdir -p $(@D)
	$(Q)$(CC) $(OUR_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

install: $(OUT)/sroce-interop
	install -D -t "$(DESTDIR)$(BINDIR)" $<
	install -D -m 644 sroce-interop.1 "$(DESTDIR)$(MANUAL)"

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/sroce-interop" "$(DESTDIR)$(MANUAL)"

-include $(OBJECTS:.o=.d)
