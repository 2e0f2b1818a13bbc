# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""An administrator's steps, on a Debian with systemd that has no sroce yet.

Packages are built and installed in the guest's root while it is not running,
since a compiler is too slow under emulation. The tests follow one another.
"""

import re

import pytest

from lab import netdevs
from lab.flavours import GUEST_ROOTS, kernel_version
from lab.guest import Guest
from lab.layers import CONTAINER, NVIDIA_PACKAGE, RDMA_CORES, RELEASES
from lab.network import Network
from lab.peer import PeerGuest
from lab.programs import Session, check_pings, rping, run_verbs, start_verbs
from lab.shell import chroot, run

pytestmark = [pytest.mark.guests("admin"), pytest.mark.also_boots("6.12")]

ROOT = GUEST_ROOTS / "admin"
PACKAGES = ("sroce-dkms sroce-provider sroce-tools sroce-agg "
            "sroce-agg-openmpi sroce-agg-mpich")
ACTIVE = "until [[ $(sroce link) = *'%s state ACTIVE'* ]]; do sleep 0.2; done"

# Of NVIDIA's modules only this one is built, and the mock GPU is the rest.
ONLY_PEERMEM = """
    MAKE[0]="env make -j2 modules KERNEL_UNAME=$kernelver \\
        NV_KERNEL_MODULES=nvidia-peermem"
    BUILT_MODULE_NAME=(nvidia-peermem)
    DEST_MODULE_NAME=(nvidia-peermem)
    DEST_MODULE_LOCATION=(/updates/dkms)
"""


def in_root(script):
    output = run(*chroot(ROOT, script))
    print(output[-3000:])
    return output


def module_of(series):
    return in_root(f"modinfo -n -k {kernel_version(ROOT, series)} sroce")


def install_nvidia():
    kver = kernel_version(ROOT, "6.12")
    for name in "sroce_mock_gpu", "sroce_mock_nvidia":
        module = f"usr/lib/modules/{kver}/updates/{name}.ko"
        run("install", "-D", GUEST_ROOTS / "6.12" / module, ROOT / module)
    source, = (ROOT / NVIDIA_PACKAGE[1:]).glob("usr/src/nvidia-*")
    name, _, version = source.name.rpartition("-")
    config = source / "dkms.conf"
    config.write_text(config.read_text() + ONLY_PEERMEM)
    in_root(rf"""
        cd /lib/modules/{kver}
        modprobe --show-exports updates/sroce_mock_nvidia.ko |
            sed 's/$/\tsroce_mock_nvidia\tEXPORT_SYMBOL_GPL\t/' \
            >> build/Module.symvers
        cp -r {NVIDIA_PACKAGE}/usr/src/* /usr/src
        dkms install -m {name} -v {version} -k {kver}""")
    assert "sroce_peermem" not in in_root(f"modinfo -k {kver} nvidia-peermem")


@pytest.fixture(scope="module")
def installed():
    """From a clone, after NVIDIA's driver, and before the newer kernel."""
    in_root("mkdir /root/later /root/origin; mv /lib/modules/7.* /root/later")
    install_nvidia()
    in_root("""
        tar -C /src --exclude .git -c . | tar -C /root/origin -x
        cd /root/origin
        git init -q && git add -A
        git -c user.name=test -c user.email=test@localhost commit -qm test
        git clone -q file:///root/origin /root/clone
        cd /root/clone
        make deb
        mv build/deb /root/first
        make deb VERSION=9 MPICH=
        mv build/deb /root/second
        make -sj2 -C tests/programs/verbs install
        cd / && rm -rf /root/origin /root/clone
        dpkg -i /root/first/*.deb
        systemctl enable sroce@eth0""")


@pytest.fixture(scope="module")
def machine(installed):
    with Guest("admin", boot_options=["lab.systemd", "net.ifnames=0"],
               qemu_options=netdevs.TWO_NICS) as guest:
        yield guest
        guest.check_console()


@pytest.fixture(scope="module")
def hosts(machine):
    return Network(machine).veth_pair().add_links()


def test_packages(installed, flavour):
    assert "/updates/dkms/" in module_of("6.12")
    needs = in_root("dpkg-query -f '${Depends}' -W sroce-provider")
    assert re.findall(r"libibverbs[^,]*", needs) == ["libibverbs1 (>= 39)"]
    assert "warning" not in in_root("man --warnings sroce-aggd")
    page = in_root("man --warnings sroce")
    assert "warning" not in page
    for name in re.findall(r"sroce (\w+)", in_root("sroce help")):
        assert name == "OBJECT" or re.search(rf"^ +{name}\b", page, re.M)


def test_libcufile_is_packaged_out_of_the_way(installed, flavour):
    assert "libsroce-dio.so.1 => /" in in_root(
        "ldd /usr/lib/*/sroce/cufile/libcufile.so.0")
    assert "cufile" not in in_root(
        "ldconfig -p; dpkg-query --control-show sroce-tools shlibs")


@pytest.mark.parametrize("mpi, library", [("openmpi", "libmpi.so"),
                                          ("mpich", "libmpich.so")])
def test_preload_has_a_package_of_its_own(installed, mpi, library, flavour):
    query = "dpkg-query -f '${Depends}' -W"
    assert re.findall(r"lib(\w*mpi[a-z]*)",
                      in_root(f"{query} sroce-agg-{mpi}")) == [mpi]
    assert "mpi" not in in_root(f"{query} sroce-agg")
    assert f"/{library}" in in_root(
        f"LD_PRELOAD=libsroce-agg-{mpi}.so cat /proc/self/maps")


def test_missing_mpi_gets_no_package(installed, flavour):
    """The second build was told that there is no MPICH."""
    assert re.findall(r"agg-(\w+?)_",
                      in_root("ls /root/second/*.deb")) == ["openmpi"]


def test_packages_have_one_version_and_the_licences(installed, flavour):
    version = in_root("sroce --version").split()[1]
    assert in_root(f"modinfo -F version {module_of('6.12')}") == f"{version}\n"
    assert in_root("dkms status sroce").startswith(f"sroce/{version}, ")
    for package in PACKAGES.split():
        packaged = in_root(f"dpkg-query -f '${{Version}}' -W {package}")
        assert re.fullmatch(rf"{re.escape(version)}-\d+", packaged)
        # The first release's packages were 0.1 plus a time.
        in_root(f"dpkg --compare-versions {packaged} gt 0.1+9999999999")
        licences = in_root(f"cat /usr/share/doc/{package}/copyright")
        for words in ("common-licenses/GPL-2", "Redistribution and use",
                      "normal system calls"):
            assert words in licences


def test_dkms_skips_a_kernel_that_lacks_an_interface(installed, flavour):
    """Ubuntu 22.04 keeps its 5.15 beside the HWE kernel."""
    kver = kernel_version(ROOT, "6.12")
    header = f"/lib/modules/{kver}/source/include/rdma/ib_verbs.h"
    output = in_root(f"""
        trap 'mv {header}.real {header}; rm -r /lib/modules/old' EXIT
        sed -i.real 's/kernel_cap_flags/other_flags/' {header}
        mkdir /lib/modules/old
        ln -s ../{kver}/build /lib/modules/old
        dkms build "$(dkms status sroce | cut -d , -f 1)" -k old ||
            echo "status $?"
        """)
    assert re.search(r"^sroce: Linux \S+ lacks: kernel_cap_flags$", output,
                     re.M)
    assert output.endswith("status 77\n")


def test_link_comes_at_boot_and_follows_its_netdev(machine, flavour):
    slot = netdevs.NIC_SLOTS[0]
    machine.run(f"""
        ip link set eth0 up
        ip link set eth1 up
        {ACTIVE % "sroce_eth0 netdev eth0"}
        echo 1 > /sys/bus/pci/devices/{slot}/remove
        while [ "$(sroce link)" ]; do sleep 0.2; done
        echo 1 > /sys/bus/pci/rescan
        until ip link set eth0 up; do sleep 0.2; done
        {ACTIVE % "sroce_eth0 netdev eth0"}
        udevadm settle
        ip address add 192.0.2.1/24 dev eth0
        sroce doctor 192.0.2.1
        [ "$(systemctl is-active sroce@eth0)" = active ]
        [ -e /sys/class/infiniband/sroce_eth0 ]""")


def test_enable_and_disable(machine, flavour):
    machine.run(f"""
        ip link add br-lan up type dummy
        unit=sroce@$(systemd-escape br-lan)
        systemctl enable --now "$unit"
        {ACTIVE % "netdev br-lan"}
        systemctl disable --now "$unit"
        [[ $(sroce link) != *br-lan* ]]""")


def test_aggregation_node_as_a_service(machine, flavour):
    machine.run("""
        [ "$(systemctl is-enabled sroce-aggd)" = disabled ]
        echo 'OPTIONS="--listen 192.0.2.1:9999"' > /etc/default/sroce-aggd
        systemctl start sroce-aggd
        trap 'journalctl -u sroce-aggd' EXIT
        until [[ $(journalctl -u sroce-aggd) =~ listening|Fail ]]; do :; done
        sroce-aggd --statistics 192.0.2.1:9999
        [ "$(ps -o uid= -C sroce-aggd)" -gt 0 ]
        systemctl stop sroce-aggd""")
    refusal = machine.run("""
        key=/etc/sroce-agg.key
        (umask 077; echo 'sixteen letters!' > $key)
        echo 'OPTIONS="--listen 192.0.2.1:9998' \
            '--key-file /run/credentials/sroce-aggd.service/key"' \
            > /etc/default/sroce-aggd
        systemctl start sroce-aggd
        trap 'systemctl stop sroce-aggd; rm $key' EXIT
        until [[ $(journalctl -u sroce-aggd) =~ :9998|Fail ]]; do :; done
        sroce-aggd --statistics 192.0.2.1:9998 --key-file $key
        ! sroce-aggd --statistics 192.0.2.1:9998""")
    assert "lacks the key" in refusal


@pytest.mark.parametrize("release", RELEASES)
def test_rdma_core(hosts, release, flavour):
    prefix = f"{RDMA_CORES}/{release}"
    providers = "/usr/lib/x86_64-linux-gnu/libibverbs"
    environment = (f"env LD_LIBRARY_PATH={prefix}/lib "
                   f"RDMAV_DRIVERS={providers}/libsroce")
    assert f"{prefix}/lib/libibverbs.so" in hosts.client.run(
        f"{environment} ldd /usr/local/bin/sroce-verbs-test")
    run_verbs(hosts, "fresh wr srq cq.resize_under_traffic windows "
              "regions.rereg_pd xrc.each_opcode flush ud.send paging.prefetch",
              prefix=environment)
    run_verbs(hosts, "--memory ram,udmabuf fresh", prefix=environment)
    session = rping(hosts, 4, 3, 1000)
    check_pings(Session(
        hosts, f"{environment} {prefix}/bin/{session.server_command}",
        f"{environment} {prefix}/bin/{session.client_command}",
        True).run(), 3)


def test_container(hosts, flavour):
    """Its root is Debian 12's, with rdma-core 44, and cannot be written."""
    session = rping(hosts, 4, 3, 1000)
    podman = ("podman --storage-driver vfs run --rm --network host "
              f"--cgroups disabled $(sroce container {hosts.client.link}) "
              f"--read-only --rootfs {CONTAINER}")
    check_pings(Session(
        hosts, session.server_command, f"{podman} {session.client_command}",
        True).run(300), 3)


def test_nvidia_peermem(installed, flavour):
    """Installing sroce has rebuilt it."""
    with PeerGuest("admin") as guest:
        pair = Network(guest).veth_pair().add_links()
        guest.run("modprobe nvidia-peermem")
        job = start_verbs(pair, "--memory ram,claimed revocation.until_killed")
        job.wait_for_output("ready")
        # It holds itself for each region, so sroce has not gone around it.
        assert int(guest.run("cat /sys/module/nvidia_peermem/refcnt")) == 1
        job.kill()
        job.wait(check=False)
        run_verbs(pair, "--memory claimed,claimed peer.across_chunks "
                  "peer.inner_regions probes.past_the_end probes.accounting")
        guest.run("rmmod nvidia_peermem sroce_mock_nvidia sroce_mock_gpu")
        guest.check_console()
        assert guest.touched_chunks() == []


def test_upgrade_new_kernel_and_purge(installed, flavour):
    assert "Rebuilding nvidia" not in in_root("dpkg -i /root/second/*.deb")
    assert re.fullmatch(r"sroce/9, 6\.12\S+, x86_64: installed\n",
                        in_root("dkms status sroce"))
    assert in_root("sroce --version") == "sroce 9\n"
    # This driver is too old for the newer kernel.
    nvidia = in_root("dkms status | grep -o '^nvidia[^,]*'").strip()
    in_root(f"dkms remove --all {nvidia}")
    # As the kernel's package does.
    in_root(f"""mv /root/later/* /lib/modules
        /etc/kernel/postinst.d/dkms {kernel_version(ROOT, "7.3")}""")
    assert "/updates/dkms/" in module_of("7.3")

    # For a new kernel, NVIDIA's driver is built before sroce has come to it.
    kver = kernel_version(ROOT, "6.12")
    in_root(f"""dkms uninstall sroce/9 -k {kver}
        dkms install {nvidia} -k {kver}
        dkms install sroce/9 -k {kver}""")
    assert "sroce_peermem" in in_root(f"modinfo -k {kver} nvidia-peermem")

    in_root(f"dpkg --purge {PACKAGES}")
    assert in_root("find /etc /usr /var/lib -name '*sroce*' ! -name '*mock*' "
                   "! -path '/usr/local/*' -o -name ofa_kernel") == ""
