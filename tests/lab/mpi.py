# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Starts an Open MPI job with one rank on each of two hosts."""

from .network import Pair

# Open MPI picks UCX only for Mellanox's devices unless it is told to.
OVER_UCX = "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any"


def mpirun(pair: Pair, components: str, program: str) -> str:
    """The command that runs it. Neither UCX nor libfabric may use TCP."""
    client, server = pair
    # These stand in for ssh, and for each host's own choice of device.
    scripts = {"enter": f"""shift; exec {server.enter} unshare --uts \
                   sh -c "hostname server; $*" """,
               "rank": f"""links=({client.link} {server.link})
                   link=${{links[OMPI_COMM_WORLD_RANK]}}
                   eval "$(sroce env ucx $link)"
                   export UCX_TLS=rc,self
                   export FI_PROVIDER=verbs FI_VERBS_DEVICE_NAME=$link
                   exec {program}"""}
    for name, script in scripts.items():
        (client.guest.io / name).write_text(f"#!/bin/bash -e\n{script}\n")
        (client.guest.io / name).chmod(0o755)
    return (f"{client.enter} mpirun --allow-run-as-root -n 2 --bind-to none "
            "--host localhost,server --prtemca plm_ssh_agent /io/enter "
            f"--mca btl self {components} /io/rank")
