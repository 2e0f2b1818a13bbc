/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The x86 vector registers. */
#ifndef SROCE_COMPAT_FPU_H
#define SROCE_COMPAT_FPU_H

#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

/* User-Mode Linux is a process, so its host has enabled the registers. */
#ifdef CONFIG_UML
#define kernel_fpu_begin_mask(...) kernel_fpu_begin()
#define cpu_has_xfeatures(...) true
#endif

#endif
