# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The benchmark. Documentation/lab.md lists its rows."""
