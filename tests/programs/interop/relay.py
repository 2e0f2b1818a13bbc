# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Passes sroce-interop's messages between its ends, and spoils some.

    relay.py ADDRESS PORT FAR_PORT [SENDER:TYPE:NTH:OFFSET:HEX...]

Each edit overwrites bytes of a message; OFFSET counts from after its header.
"""

import collections
import contextlib
import socket
import sys

HEADER = 16
# As in tools/interop/protocol.h.
TYPES = {1: ("hello", 1964), 2: ("qp", 16), 3: ("outcome", 168),
         4: ("counters", 16384)}


def receive(sock, size):
    data = sock.recv(size, socket.MSG_WAITALL)
    if len(data) < size:
        raise ConnectionError
    return bytearray(data)


def main(address, port, far_port, *edits):
    listener = socket.create_server((address, int(port)))
    print("relaying", flush=True)
    near, _ = listener.accept()
    far = socket.create_connection((address, int(far_port)))
    for sock in near, far:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    seen = collections.Counter()
    while True:
        for sender, source, sink in ("far", far, near), ("near", near, far):
            message = receive(source, HEADER)
            kind, size = TYPES[message[-1]]
            message += receive(source, size)
            for edit in edits:
                which, offset, digits = edit.rsplit(":", 2)
                if which == f"{sender}:{kind}:{seen[sender, kind]}":
                    at, data = HEADER + int(offset), bytes.fromhex(digits)
                    message[at:at + len(data)] = data
            seen[sender, kind] += 1
            sink.sendall(message)


with contextlib.suppress(ConnectionError):
    main(*sys.argv[1:])
