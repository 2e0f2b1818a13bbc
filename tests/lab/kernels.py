# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Builds the lab's own kernels, once, as layers over the Debian 13 root."""

import re
from pathlib import Path

from .images import TRIXIE, cached, root_image
from .shell import chroot, mounted, overlay, step

CONFIGS = Path(__file__).parent / "configs"

# Runs in an empty folder, with the options in /tmp/options.
BUILD = r"""
    export ARCH={arch}
    tar -xf /usr/src/linux-source-{series}.tar.xz --strip-components=1
    {patch}
    make KCONFIG_ALLCONFIG=/tmp/options {base}
    if grep ^CONFIG /tmp/options | grep -v LOCALVERSION | grep -vxFf .config
    then
        echo "the kernel did not take the options above"; exit 1
    fi
    make -j$(nproc) $(basename {image}) modules
    kver=$(make -s kernelrelease)
    headers=/usr/src/linux-headers-$kver
    make modules_install
    cp {image} /boot/vmlinuz-$kver
    cp System.map /boot/System.map-$kver
    make run-command \
        KBUILD_RUN_COMMAND="scripts/package/install-extmod-build $headers"
    cp --parents -r .config {more_headers} $headers
    ln -sfn $headers /lib/modules/$kver/build
    rm /tmp/options
"""

# The checkers save a stack trace at every allocation. UML looks up each word
# of the stack for it, which makes them ten times slower. With frame pointers
# only the return addresses need a look.
FOLLOW_FRAME_POINTERS = r"""
    sed -i 's/if (__kernel_text_address(addr))/if ((unsigned long)sp == \
        bp + sizeof(long) \&\& __kernel_text_address(addr))/' \
        arch/um/kernel/stacktrace.c
"""

# RDS checks an address with a temporary CM ID, inside another ID's handler.
# Lockdep confuses their locks on any device, and stops after its first report.
HIDE_RDS_TEMPORARY_ID = r"""
    sed -i 's/rdma_destroy_id(cm_id);/{ lockdep_off(); & lockdep_on(); }/' \
        net/rds/ib.c
"""

# siw is much faster with GSO, which has no setting. This runs in its folder.
SIW_WITH_GSO = r"""
    sed -i 's/^const bool try_gso;/const bool try_gso = true;/' siw_main.c
    grep -q 'try_gso = true' siw_main.c
"""

# UML computes CRCs from tables, and never patches "rep movsb" into memcpy().
# That would slow rxe and siw, so it is given what an x86 kernel has.
LIKE_X86 = rf"""
    sed -i '/depends on !UML/d; s/default y if X86$/default y if X86_64/' \
        lib/crc/Kconfig
    sed -i 's/CONFIG_X86)/CONFIG_X86_64)/; s/(SRCARCH)/(HEADER_ARCH)/' \
        lib/crc/Makefile
    sed -i 's/cpu_has_xfeatures([^)]*)/true/; s/cpufeatures.h/cpufeature.h/' \
        lib/crc/x86/crc-pclmul-template.h
    sed -i '/ALTERNATIVE "jmp memcpy_orig"/d' arch/x86/lib/memcpy_64.S
    (cd drivers/infiniband/sw/siw {SIW_WITH_GSO})
"""


def _options(*configs: str) -> str:
    return "".join((CONFIGS / f"{config}.config").read_text()
                   for config in configs)


def _kernel(name: str, cpu_minutes: int, script: str, options: str) -> Path:
    def build(scratch: Path) -> Path:
        (scratch / "tree").mkdir()
        with overlay([root_image(TRIXIE)], scratch) as root, \
                mounted(root / "mnt", "--bind", scratch / "tree"):
            (root / "tmp/options").write_text(options)
            step(f"building the {name} kernel "
                 f"(once, about {cpu_minutes} CPU-minutes)",
                 chroot(root, f"cd /mnt; {script}"))
        return scratch / "upper"

    return cached(f"{name}-kernel", options + script, build)


def _build_uml(patch: str = "") -> str:
    return BUILD.format(
        arch="um", series="7.3", patch=patch, base="allnoconfig",
        image="linux", more_headers="""arch/um/include arch/um/Makefile* \
            arch/x86/include arch/x86/Makefile* $(find arch/x86/um -name '*.h')
        """.strip())


def uml() -> Path:
    return _kernel("uml", 15, _build_uml(), _options("uml"))


def uml_debug() -> Path:
    return _kernel("uml-debug", 22, _build_uml(FOLLOW_FRAME_POINTERS),
                   _options("uml", "uml-debug"))


def native() -> Path:
    """With SMP, UML would make a system call each time it masks interrupts."""
    options = re.sub(r"CONFIG_(SMP|NR_CPUS)=.*\n", "",
                     _options("uml", "native"))
    return _kernel("native", 15, _build_uml(LIKE_X86), options)


def consumers() -> Path:
    """It is spared what its tests do not use, to shorten the build."""
    unused = ("KUNIT|MEMCG|USERFAULTFD|NF_TABLES|NFT_|BRIDGE|BONDING|MACVLAN|"
              "IPVLAN|VXLAN|NET_CLS|NET_SCH_(PRIO|RED|TBF)")
    options = re.sub(rf"CONFIG_({unused}).*\n", "",
                     _options("uml", "uml-debug", "consumers"))
    return _kernel("consumers", 25, _build_uml(
        FOLLOW_FRAME_POINTERS + HIDE_RDS_TEMPORARY_ID), options)


def debug() -> Path:
    return _kernel("debug", 30, BUILD.format(
        arch="x86", series="6.12", patch="", base="alldefconfig",
        image="arch/x86/boot/bzImage", more_headers=""), _options("debug"))
