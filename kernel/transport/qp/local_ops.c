// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Binds, registers and invalidates keys for a QP. */

#include "../../mem/rekey.h"
#include "local_ops.h"

/* A change waits for the key's users, so this pass must stop being one. */
static struct sroce_key_user begin_key_change(struct sroce_pass *pass)
{
	sroce_cursor_release(&pass->cursor);
	if (pass->peer)
		sroce_cursor_release(&pass->peer->pass->cursor);
	return (struct sroce_key_user){
		.keys = &pass->qp->port->keys,
		.pd = pass->qp->pd,
		.qpn = pass->qp->id.value,
	};
}

bool sroce_local_invalidate(struct sroce_pass *pass, u32 key, bool remote)
{
	struct sroce_key_user user = begin_key_change(pass);

	return sroce_key_invalidate(&user, key, remote);
}

enum ib_wc_status sroce_local_execute(struct sroce_pass *pass,
				      struct sroce_swqe *swqe)
{
	const struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);
	struct sroce_key_user user = begin_key_change(pass);
	bool done;

	if (wqe->opcode == IB_WR_BIND_MW)
		done = sroce_key_bind(&user, wqe);
	else if (wqe->opcode == IB_WR_REG_MR)
		done = sroce_key_register(&user, wqe);
	else
		done = sroce_key_invalidate(&user, wqe->invalidate_rkey, false);
	return done ? IB_WC_SUCCESS : IB_WC_MW_BIND_ERR;
}
