/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB */
/* The one version of the module, the tools, their libraries and the packages. */
#ifndef SROCE_VERSION_H
#define SROCE_VERSION_H

#define SROCE_VERSION "1.1"

#endif
