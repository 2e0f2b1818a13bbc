# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Builds the CUDA example, which needs CUDA 11.7 or later. Writes only under
# $(OUT).

OUT ?= $(abspath ../../build/Documentation/examples)
NVCC ?= nvcc
NVCCFLAGS ?= -O2

$(OUT)/cuda-dmabuf: cuda_dmabuf.cu Makefile
	$(if $(shell command -v $(NVCC)),,\
		$(error no $(NVCC): install the CUDA toolkit, or name it in NVCC=))
	@mkdir -p $(@D)
	$(NVCC) $(NVCCFLAGS) -Xcompiler -Wall -o $@ $< -lcuda -libverbs
