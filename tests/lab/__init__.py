# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs sroce in QEMU guests. Documentation/lab.md describes the whole."""
