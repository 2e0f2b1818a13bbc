# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

obj-$(CONFIG_RDMA_SROCE) += kernel/
obj-$(CONFIG_RDMA_SROCE_KUNIT_TEST) += tests/kunit/
