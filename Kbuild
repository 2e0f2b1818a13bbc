# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

obj-$(CONFIG_RDMA_SROCE) += kernel/
obj-$(CONFIG_RDMA_SROCE_KUNIT_TEST) += tests/unit/kunit/
obj-$(CONFIG_RDMA_SROCE_MOCK_GPU) += tests/programs/peer/
obj-$(CONFIG_RDMA_SROCE_KVERBS_TEST) += tests/programs/kverbs/

# These read what the module's build has found out about the kernel.
$(obj)/tests/unit/kunit $(obj)/tests/programs/peer: $(obj)/kernel
