# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds and installs the libibverbs provider. Writes only under $(OUT).
#   make OUT=/absolute/folder [WERROR=1] [DESTDIR=] all | install | uninstall

include abi/releases.mk

OUT ?= $(abspath ../build/provider)
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

ibverbs = $(shell $(PKG_CONFIG) $(1) libibverbs 2>/dev/null)

# The library's version, such as 1.14.56.1, has the release in third place.
RELEASE := $(word 3,$(subst ., ,$(call ibverbs,--modversion)))
PRIVATE_ABI := $(call private_abi,$(RELEASE))
LIBDIR := $(call ibverbs,--variable=libdir)
PROVIDER_DIR ?= $(if $(LIBDIR),$(LIBDIR)/libibverbs)
CONFIG_DIR ?= /etc/libibverbs.d

ifneq ($(MAKECMDGOALS),uninstall)
ifeq ($(shell command -v $(PKG_CONFIG)),)
$(error $(PKG_CONFIG) is missing: install pkgconf and libibverbs-dev)
else ifeq ($(RELEASE),)
$(error libibverbs' headers are missing: install libibverbs-dev)
else ifeq ($(PRIVATE_ABI),)
$(error rdma-core $(RELEASE) is not supported: install libibverbs-dev \
	$(OLDEST_RELEASE) to $(NEWEST_RELEASE))
endif
endif

LIBRARY := $(OUT)/libsroce-rdmav$(PRIVATE_ABI).so
OBJECTS := $(patsubst %.c,$(OUT)/%.o,$(sort $(wildcard *.c abi/*.c)))

# Nothing is exported: a constructor registers the provider.
SROCE_CFLAGS := -std=gnu11 -fPIC -fno-plt -fvisibility=hidden -pthread \
	-Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes \
	$(if $(filter 1,$(WERROR)),-Werror) \
	-D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DSROCE_LIB_RELEASE=$(RELEASE) -DSROCE_LIB_PRIVATE_ABI=$(PRIVATE_ABI) \
	-I../uapi $(call ibverbs,--cflags)

Q := $(if $(filter 1,$(V)),,@)

.PHONY: all install uninstall
.DELETE_ON_ERROR:

all: $(LIBRARY)

$(LIBRARY): $(OBJECTS)
	@echo "  LD      provider/$(@F)"
	$(Q)$(CC) -shared -pthread -Wl,-z,defs $(CFLAGS) $(LDFLAGS) -o $@ $^ \
		$(call ibverbs,--libs) -ldl

$(OUT)/%.o: %.c Makefile abi/releases.mk $(OUT)/release-$(RELEASE)
	@echo "  CC      provider/$<"
	@mkdir -p $(@D)
	$(Q)$(CC) $(SROCE_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

# A package's headers keep their old dates, so an upgrade needs its own mark.
$(OUT)/release-$(RELEASE):
	@mkdir -p $(@D)
	@rm -f $(OUT)/release-*
	@touch $@

install: $(LIBRARY)
	install -D -m 644 -t "$(DESTDIR)$(PROVIDER_DIR)" $(LIBRARY)
	install -D -m 644 -t "$(DESTDIR)$(CONFIG_DIR)" sroce.driver

# libibverbs-dev may be gone by now: then look in the usual places.
uninstall:
	rm -f "$(DESTDIR)$(CONFIG_DIR)/sroce.driver" $(foreach folder,\
		$(or $(PROVIDER_DIR),/usr/lib*/libibverbs /usr/lib/*/libibverbs),\
		"$(DESTDIR)"$(folder)/libsroce-rdmav*.so)

-include $(OBJECTS:.o=.d)
