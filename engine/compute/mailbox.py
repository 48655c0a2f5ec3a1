"""A mailbox is one cache line through which the leading thread gives work to a follower.

Its state goes round from IDLE to an order, which is the number of a phase, to TAKEN and back. A thread that has waited
long for the other says so in the state and sleeps on a lock. The other releases that lock as it moves the state on.
"""

import numpy as np

from engine.compute.arena import Arena
from engine.compute.arrays import Integers, IntegerTable
from engine.compute.kernels import helper
from engine.compute.processor import acquire, exchange, free_lock, give_way, new_lock, peek, release

STATE, FAILED, CLOSED, FOLLOWER_LOCK, LEADER_LOCK = range(5)
IDLE, TAKEN, FOLLOWER_SLEEPS, LEADER_SLEEPS = -1, -2, -3, -4

# Waking a sleeping thread costs more than a small phase, but spinning for long starves other trainings.
SPINS = 20_000
# The thread that is waited for may need this very core.
SPINS_IN_A_ROW = 256


def new_mailboxes(count: int) -> IntegerTable:
    # Processors fetch cache lines in pairs, so a mailbox takes two.
    mailboxes = Arena().take("mailboxes", (count, 16), np.int64)
    for mailbox in mailboxes:
        mailbox[STATE] = IDLE
        for place in (FOLLOWER_LOCK, LEADER_LOCK):
            mailbox[place] = lock = new_lock()
            acquire(lock, False)
    return mailboxes


def dismiss(mailbox: Integers) -> None:
    """Make `next_order` give up, so that the follower's thread ends."""
    mailbox[CLOSED] = True
    # The lock is still free if the follower has not yet woken for an order that was taken back.
    acquire(mailbox[FOLLOWER_LOCK], False)
    release(mailbox[FOLLOWER_LOCK])


def free(mailbox: Integers) -> None:
    for place in (FOLLOWER_LOCK, LEADER_LOCK):
        free_lock(int(mailbox[place]))


@helper
def order(mailbox: Integers, phase: int) -> None:
    if not exchange(mailbox, IDLE, phase):
        exchange(mailbox, FOLLOWER_SLEEPS, phase)
        release(mailbox[FOLLOWER_LOCK])


@helper
def take_back(mailbox: Integers, phase: int) -> bool:
    """Withdraw the order, unless the follower has begun."""
    return peek(mailbox) == phase and exchange(mailbox, phase, IDLE)


@helper
def follower_fails(mailbox: Integers) -> bool:
    """Wait for the follower to finish the order that it has taken."""
    _outwait(mailbox, TAKEN, LEADER_SLEEPS, LEADER_LOCK)
    return mailbox[FAILED] != 0


@helper
def next_order(mailbox: Integers) -> int:
    """Wait for an order and take it. IDLE means that no more will come."""
    while not mailbox[CLOSED]:
        phase = _outwait(mailbox, IDLE, FOLLOWER_SLEEPS, FOLLOWER_LOCK)
        if phase >= 0 and exchange(mailbox, phase, TAKEN):
            return phase
    return IDLE


@helper
def report(mailbox: Integers, failed: bool) -> None:
    mailbox[FAILED] = failed
    if not exchange(mailbox, TAKEN, IDLE):
        exchange(mailbox, LEADER_SLEEPS, IDLE)
        release(mailbox[LEADER_LOCK])


@helper
def _outwait(mailbox: Integers, state: int, asleep: int, lock: int) -> int:
    """Wait for the mailbox to leave this state, and give the one that it is then in."""
    for spin in range(1, SPINS):
        if spin % SPINS_IN_A_ROW == 0:
            give_way()
        seen = peek(mailbox)
        if seen != state:
            return seen
    if exchange(mailbox, state, asleep):
        acquire(mailbox[lock], True)
    return peek(mailbox)
