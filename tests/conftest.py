# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Gives tests their guests and hosts, and ends the run with its totals.

A test that uses a guest runs once for each flavour that its marks allow. A
flavour is booted once, and again only after a test has left it unusable.
"""

from pathlib import Path

import pytest

from lab import skips
from lab.flavours import DEFAULT_GUESTS, FLAVOURS
from lab.guest import Guest
from lab.network import Network
from lab.shell import LabError


class ReusedGuest(Guest):
    """A guest that keeps its most used hosts from one test to the next."""

    def __init__(self, flavour):
        super().__init__(flavour)
        self.started = []
        self._shared_network = Network(self)
        self._shared = {}

    def start(self, script):
        self.started.append(super().start(script))
        return self.started[-1]

    def shared(self, name, build):
        """What build(network) returns. Tests leave it as they found it."""
        if name not in self._shared:
            self._shared[name] = build(self._shared_network)
        return self._shared[name]

    def drop_shared(self):
        self._shared.clear()
        self._shared_network.close()

    def end_jobs(self):
        jobs, self.started = self.started, []
        for job in jobs:
            if not job.done():
                job.kill()
                job.wait(30, check=False)


class GuestSlot:
    """The one guest that this worker has running."""

    def __init__(self):
        self.guest = None

    def get(self, flavour):
        if self.guest and self.guest.flavour != flavour:
            self.empty()
        self.guest = self.guest or ReusedGuest(flavour)
        return self.guest

    def empty(self):
        if self.guest:
            self.guest.close()
        self.guest = None


class Totals:
    """Counts each test once, though its clean-up may fail after it passed."""

    def __init__(self):
        self.outcomes = {}

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            self.outcomes[report.nodeid] = report.outcome

    def pytest_collectreport(self, report):
        if report.failed:
            self.outcomes[report.nodeid] = "failed"

    def pytest_unconfigure(self):
        count = list(self.outcomes.values()).count
        skipped = f", {count('skipped')} skipped" if count("skipped") else ""
        print(f"{count('passed')} passed, {count('failed')} failed{skipped}")


def pytest_addoption(parser):
    parser.addoption("--guests", default=DEFAULT_GUESTS,
                     help="which to test on (default: %(default)s)")
    parser.addoption("--list-guests", type=Path, metavar="FILE",
                     help="write there which guests the chosen tests need")


def chosen_guests(config):
    return config.getoption("guests").replace(",", " ").split()


def pytest_configure(config):
    for name in chosen_guests(config):
        if name not in FLAVOURS:
            raise pytest.UsageError(
                f"no guest {name}: choose from {', '.join(FLAVOURS)}")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Totals())


def pytest_generate_tests(metafunc):
    if "flavour" in metafunc.fixturenames:
        metafunc.parametrize("flavour", [
            pytest.param(name, marks=pytest.mark.xdist_group(name))
            for name in FLAVOURS])


def flavour_of(item):
    return item.callspec.params["flavour"] if (
        "flavour" in item.fixturenames) else ""


def names_guest(mark, name):
    return name in mark.args or FLAVOURS[name].like in mark.args


def can_run_on(item, name):
    if FLAVOURS[name].uml and item.get_closest_marker("needs_qemu"):
        return False
    marks = list(item.iter_markers("guests"))
    if not marks:
        return FLAVOURS[name].ordinary
    return all(names_guest(mark, name) for mark in marks)


def is_long_on(item, name):
    if name == "debug" or (name == "uml-debug"
                           and not item.get_closest_marker("quick_on_debug")):
        return True
    return any(name in mark.args or FLAVOURS[name].uml
               and names_guest(mark, name)
               for mark in item.iter_markers("long_on"))


def is_repeat(item, name, chosen):
    """Whether this guest's stand-in runs the test, and no later."""
    other = FLAVOURS[name].stand_in
    return (other in chosen and can_run_on(item, other)
            and is_long_on(item, other) <= is_long_on(item, name)
            and not item.get_closest_marker("on_every_guest"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    chosen = chosen_guests(config)

    def wanted(item):
        name = flavour_of(item)
        return not name or (name in chosen and can_run_on(item, name)
                            and not is_repeat(item, name, chosen))

    items[:] = sorted(filter(wanted, items), key=lambda item: (
        flavour_of(item), bool(item.get_closest_marker("last"))))
    for item in items:
        if item.path.parent.name == "unit":
            item.add_marker(pytest.mark.unit)
        if flavour_of(item) and is_long_on(item, flavour_of(item)):
            item.add_marker(pytest.mark.long)


def pytest_collection_finish(session):
    if path := session.config.getoption("list_guests"):
        names = set(map(flavour_of, session.items))
        names.update(name for item in session.items
                     for mark in item.iter_markers("also_boots")
                     for name in mark.args)
        path.write_text(" ".join(sorted(names)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A test that passed without some of its C cases counts as skipped."""
    report = yield
    if (skipped := skips.take()) and report.passed:
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1] + 1,
                           f"{skipped} (the rest of {item.name} passed)")
    return report


@pytest.fixture(scope="session")
def guest_slot():
    slot = GuestSlot()
    yield slot
    slot.empty()


@pytest.fixture
def network(guest_slot, flavour):
    """Makes hosts for this test alone. A kernel warning fails the test."""
    guest = guest_slot.get(flavour)
    network = Network(guest)
    yield network
    try:
        guest.end_jobs()
        network.close()
        guest.check_console()
    except (LabError, OSError):
        guest_slot.empty()
        raise


@pytest.fixture
def guest(network):
    return network.guest


@pytest.fixture
def pair(guest):
    """Two hosts with links, on a veth. Other tests use them too."""
    return guest.shared("pair", lambda net: net.veth_pair().add_links())


@pytest.fixture
def rxe_pair(guest):
    """The same, but the server has rxe."""
    def build(network):
        pair = network.veth_pair()
        pair.server.driver = "rxe"
        return pair.add_links()

    return guest.shared("rxe_pair", build)
