/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Steps, which both ends take together. Each returns whether it passed. */
#ifndef SROCE_INTEROP_STEP_H
#define SROCE_INTEROP_STEP_H

#include "work.h"

/* A SEND, WRITE or READ, with every byte compared. */
bool take_transfer_step(struct trial *trial, const struct step *step);
/* An atomic, on a word that holds @before and must then hold @after. */
bool take_atomic_step(struct trial *trial, const struct step *step,
		      uint64_t before, uint64_t after);

#endif
