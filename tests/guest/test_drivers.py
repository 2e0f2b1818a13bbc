# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The main job and the loss tests pass through real drivers, on two CPUs."""

import contextlib

import pytest

from lab import netdevs, virtio
from lab.guest import Guest
from lab.network import Network
from lab.programs import perftest, run_rping, run_verbs
from lab.router import rule_counts, set_rules

DEVICES = {"e1000e": "e1000e", "vmxnet3": "vmxnet3",
           "virtio_net": "virtio-net-pci,mq=on,vectors=6,rx_queue_size=1024"}


@pytest.fixture(params=DEVICES)
def nics(request, flavour):
    driver = request.param
    with contextlib.ExitStack() as stack:
        # Of QEMU's backends, only a tap has several queues.
        taps = stack.enter_context(virtio.bridged_taps(
            2 * (driver == "virtio_net"), queues=2))
        guest = stack.enter_context(Guest(
            flavour, qemu_options=netdevs.two_nics(DEVICES[driver], *taps)))
        pair = netdevs.on_nics(Network(guest), driver).add_links()
        assert guest.run("nproc") == "2\n"
        if taps:
            assert pair.client.run(
                f"ethtool -l {pair.client.netdev}").split()[-1] == "2"
        yield pair
        guest.check_console()


@pytest.mark.long
@pytest.mark.guests("7.3")
@pytest.mark.needs_qemu
def test_driver(nics):
    for family in 4, 6:
        run_rping(nics, family)
        run_verbs(nics, "--ack-timeout 17 --mtu 4096 fresh data.mixed "
                  "atomics.swap_and_add uc.write ud.burst", family)
    perftest(nics, "ib_write_bw", "-n 200 -u 17").run()
    counted = nics.counters()
    print({name: count for name, count in counted.items() if count})
    assert counted["sent_batches"]
    for name in "icrc_errors", "malformed_packets", "batching_refused":
        assert not counted[name]

    for host in nics:
        set_rules(host, "input", "numgen random mod 100 < 5 counter drop")
    run_verbs(nics, "--ack-timeout 17 --mtu 1024 fresh data.mixed data.read "
              "atomics.count")
    assert all(rule_counts(host)[0] for host in nics)
    assert (nics.counters() - counted)["retransmitted_packets"]
