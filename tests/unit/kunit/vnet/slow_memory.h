/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Makes an endpoint's memory absent at first, or as slow as a device's. */
#ifndef SROCE_VNET_SLOW_MEMORY_H
#define SROCE_VNET_SLOW_MEMORY_H

#include "endpoint.h"
#include "mem/io.h"

/* A read from a BAR fetches four bytes in 0.9 us. */
#define DEVICE_NS_PER_BYTE 225

/* Kbuild gives the transport's own this name. */
extern typeof(sroce_piece_copy) real_piece_copy;

/* Each fault takes so long, and brings in what the transport asks for. */
void endpoint_page_out(struct endpoint *end, u64 fault_ns);
/* The network stands still while it is read; see vnet.copying_ns. */
void endpoint_move_to_device(struct endpoint *end, u32 ns_per_byte);

#endif
