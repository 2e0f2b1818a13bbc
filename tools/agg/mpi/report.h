/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What SROCE_AGG_VERBOSE shows. Only a communicator's rank 0 prints. */
#ifndef AGG_MPI_REPORT_H
#define AGG_MPI_REPORT_H

#include "call.h"
#include "sizes.h"

void report(MPI_Comm comm, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void report_timing(MPI_Comm comm, enum call_kind kind,
		   const struct timing *timing);
void report_sizes(MPI_Comm comm, const struct sizes sizes[CALL_KINDS]);

#endif
