/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Tests the private ABI of a libibverbs whose release we have not read. */
#ifndef SROCE_LIB_PROBE_H
#define SROCE_LIB_PROBE_H

/*
 * Sets sroce_lib_release to a listed release whose private ABI the library shows
 * that it has, and returns NULL. If there is none, it returns what differs.
 */
const char *sroce_lib_probe(void);

#endif /* SROCE_LIB_PROBE_H */
