# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Finds the MPIs. OPENMPI, MPICH and MPI are names for pkg-config, or empty.

PKG_CONFIG ?= pkg-config

first_installed = $(firstword $(foreach name,$(1),\
	$(shell $(PKG_CONFIG) $(name) 2>/dev/null && echo $(name))))

# RHEL and Fedora keep their MPIs off pkg-config's path.
OPENMPI ?= $(call first_installed,ompi-c /usr/lib64/openmpi/lib/pkgconfig/ompi-c.pc)
MPICH ?= $(call first_installed,mpich /usr/lib64/mpich/lib/pkgconfig/mpich.pc)

# The one that libsroce-agg-mpi.so is for. With "MPI=", no preload is built.
MPI ?= $(or $(call first_installed,mpi-c ompi-c mpich),$(OPENMPI),$(MPICH))

# Those that get a preload under their own name, and a package for it.
KNOWN_MPIS := openmpi mpich
FOUND_MPIS := $(if $(MPI),$(if $(OPENMPI),openmpi) $(if $(MPICH),mpich))
MISSING_MPIS := $(filter-out $(FOUND_MPIS),$(KNOWN_MPIS))
