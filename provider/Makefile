# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds and installs the libibverbs provider. Writes only under $(OUT).
#   make OUT=/absolute/folder [WERROR=1] [DESTDIR=] all | install | uninstall

OUT ?= $(abspath ../build/provider)
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

ibverbs = $(shell $(PKG_CONFIG) $(1) libibverbs 2>/dev/null)

# One file serves every release. Each looks for it under its private ABI's number.
PRIVATE_ABIS := 34 57 59 64 65
OLDEST_HEADERS := 1.14.39
LIBDIR := $(call ibverbs,--variable=libdir)
PROVIDER_DIR ?= $(if $(LIBDIR),$(LIBDIR)/libibverbs)
CONFIG_DIR ?= /etc/libibverbs.d

ifneq ($(MAKECMDGOALS),uninstall)
ifeq ($(shell command -v $(PKG_CONFIG)),)
$(error $(PKG_CONFIG) is missing: install pkgconf and libibverbs-dev)
else ifeq ($(LIBDIR),)
$(error libibverbs' headers are missing: install libibverbs-dev)
else ifeq ($(shell $(PKG_CONFIG) 'libibverbs >= $(OLDEST_HEADERS)' && echo y),)
$(error libibverbs is too old: install libibverbs-dev from rdma-core 39 or later)
endif
endif

LIBRARY := $(OUT)/libsroce-provider.so
OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(sort $(wildcard *.c abi/*.c)))

# Nothing is exported: a constructor registers the provider.
SROCE_CFLAGS := -std=gnu11 -fPIC -fno-plt -fvisibility=hidden -pthread \
	-Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes \
	$(if $(filter 1,$(WERROR)),-Werror) \
	-D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-I../uapi $(call ibverbs,--cflags)

Q := $(if $(filter 1,$(V)),,@)

.PHONY: all install uninstall
.DELETE_ON_ERROR:

all: $(LIBRARY)

$(LIBRARY): $(OBJECTS) $(OUT)/empty.so
	@echo "  LD      provider/$(@F)"
	$(Q)$(CC) -shared -pthread $(CFLAGS) $(LDFLAGS) -o $@ \
		-Wl,--push-state,--no-as-needed $^ -Wl,--pop-state -ldl

# Linking with the real library would tie us to its private ABI's number.
$(OUT)/empty.so:
	@mkdir -p $(@D)
	$(Q)$(CC) -shared -nostdlib -Wl,-soname,libibverbs.so.1 -o $@ \
		-x c /dev/null

$(OUT)/%.o: %.c Makefile
	@echo "  CC      provider/$<"
	@mkdir -p $(@D)
	$(Q)$(CC) $(SROCE_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

install: $(LIBRARY)
	install -D -m 644 -t "$(DESTDIR)$(PROVIDER_DIR)" $(LIBRARY)
	$(foreach abi,$(PRIVATE_ABIS),ln -sf $(notdir $(LIBRARY)) \
		"$(DESTDIR)$(PROVIDER_DIR)/libsroce-rdmav$(abi).so" &&) true
	install -D -m 644 -t "$(DESTDIR)$(CONFIG_DIR)" sroce.driver

# libibverbs-dev may be gone by now: then look in the usual places.
uninstall:
	rm -f "$(DESTDIR)$(CONFIG_DIR)/sroce.driver" $(foreach folder,\
		$(or $(PROVIDER_DIR),/usr/lib*/libibverbs /usr/lib/*/libibverbs),\
		"$(DESTDIR)"$(folder)/libsroce-*.so)

-include $(OBJECTS:.o=.d)
