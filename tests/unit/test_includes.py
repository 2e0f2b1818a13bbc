# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""includes.py finds each kind of fault in a small tree, and nothing else."""

import pytest

from includes import faults

SOUND = {
    "verbs/qp.c": '#include "../net/flow.h"\n#include "../mem/ring.h"\n',
    "net/flow.h": '#include <net/sock.h>\n#include "link.h"\n'
                  "int flow_open(void);\nextern int flows, bytes;\n",
    "net/flow.c": '#include "flow.h"\nint flows;\nint bytes = 1;\n'
                  "/* } int link_up(void) { */\n"
                  "DEFINE_PER_CPU(int, drops);\n"
                  "int flow_open(void)\n\t__acquires(&flow->lock)\n"
                  '{\n\treturn puts("}");\n}\n',
    "net/link.h": "struct link {\n\tint (*flow_open)(void);\n};\n"
                  "static inline int link_up(void)\n{\n\treturn 1;\n}\n",
    "net/link.c": '#include "link.h"\n',
    "net/rx.h": '#include "flow.h"\n',
    "mem/ring.h": "",
    "loss/timers.c": "",
    "cc/rtt.h": "",
}


def faults_with(tmp_path, additions):
    for name in {*SOUND, *additions}:
        path = tmp_path / "kernel" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SOUND.get(name, "") + additions.get(name, ""))
    return faults(tmp_path / "kernel")


def test_sound_tree(tmp_path):
    assert faults_with(tmp_path, {}) == []


@pytest.mark.parametrize("file, text, complaint", [
    ("net/link.c", '#include "flow.h"\n', "is in a circle"),
    ("net/link.c", '#include "rx.h"\n', "is in a circle"),
    ("mem/ring.h", '#include "../net/link.h"\n', "which is above it"),
    ("mem/ring.c", '#include "net/link.h"\n', "which is above it"),
    ("cc/rtt.h", '#include "../mem/ring.h"\n', "which is above it"),
    ("loss/timers.c", '#include "../cc/rtt.h"\n', "must stay apart"),
    ("extra/new.c", "", "is in no layer"),
    ("net/link.h", "int flow_open(void);\n", "belongs in net/flow.h"),
    ("mem/ring.c", "int flow_open(void);\n", "belongs in net/flow.h"),
    ("net/link.h", "extern int other, bytes;\n", "belongs in net/flow.h"),
    ("net/link.h", "DECLARE_PER_CPU(int, drops);\n", "belongs in net/flow.h"),
])
def test_fault(tmp_path, file, text, complaint):
    found, = faults_with(tmp_path, {file: text})
    assert complaint in found
