/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A trial is one row of the report: a fresh pair of QPs, and how they fared.
 * An end that meets a fault records it and goes on to the next agree(), so the
 * two ends stay in step whatever happens.
 */
#ifndef SROCE_INTEROP_TRIAL_H
#define SROCE_INTEROP_TRIAL_H

#include "session.h"

struct outcome {
	enum status status;
	enum end witness; /* who gave the reason */
	char reason[TEXT_BYTES];
	uint32_t kbit_per_s;
};

struct trial {
	struct session *session;
	struct outcome outcome;
	struct ibv_comp_channel *events;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_ah *ah; /* for UD */
	struct qp_message peer; /* in this host's order */
};

/* The reason when the channel has broken. */
#define CUT_SHORT "the run was cut short"

/* Returns false. The first reason stays. */
bool end_trial(struct trial *trial, enum status status, const char *format, ...)
	PRINTF(3);
/* For a verb that returned @err. Returns whether that is 0. */
bool verb_worked(struct trial *trial, const char *verb, int err);

/* Gives both ends the worse of their outcomes. Returns whether to go on. */
bool agree(struct trial *trial);

#endif
