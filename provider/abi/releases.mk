# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The rdma-core releases that this folder describes. A release is listed only
# once every declaration here has been compared with its source: layouts and
# arguments also change while the private ABI's number stays the same.

OLDEST_RELEASE := 44
NEWEST_RELEASE := 56

# $(call private_abi,RELEASE): the number in a provider's file name and in the
# library's private symbols, or nothing for an unknown release.
private_abi = $(if $(filter $(1),44 45 46 47 48 49 50 51 52 53 54 55 56),34)
