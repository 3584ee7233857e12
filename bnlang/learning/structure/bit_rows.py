"""Discrete rows as bits, so that 64 of them are counted at once."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.base.compiling import inlined, kernel
from bnlang.learning.structure.cells import Cells
from bnlang.model.arrays import Ints

_WORD = 64
_STATES_AT_ONCE = 8

Words = NDArray[np.uint64]


class BitRows(NamedTuple):
    """`bits[word, state]` says which of 64 rows have the state. All rows have state 0.

    The states of variable v start at `first_state[v]`, but for its last, whose rows are those left over. Variables
    with fewer states come first, so that counting can stop short of those with too many.
    """

    bits: Words
    first_state: Ints
    sizes: Ints


class Groups(NamedTuple):
    """Rows by their combination of states, in pieces: piece p is the bits `masks[p]` of the word `words[p]`.

    Group g has the pieces from `first_piece[g]`. No group or piece is empty.
    """

    first_piece: Ints
    words: Ints
    masks: Words


def as_bits(cells: Cells) -> BitRows:
    alike_together = np.lexsort(cells.columns[::-1])  # A group then has fewer pieces.
    sizes, first_state = np.array(cells.sizes), np.zeros(len(cells.sizes), np.intp)
    states = [np.packbits(np.ones(cells.rows, bool))]
    for variable in np.argsort(sizes, kind="stable"):
        column, first_state[variable] = cells.columns[variable][alike_together], len(states)
        states += [np.packbits(column == state) for state in range(sizes[variable] - 1)]
    bits = np.zeros((len(states) + _STATES_AT_ONCE, math.ceil(cells.rows / _WORD) * _WORD // 8), np.uint8)
    bits[: len(states), : len(states[0])] = states
    return BitRows(bits.view(np.uint64).T.copy(), first_state, sizes)


@kernel
def room_for_counts(rows: BitRows, most_size: int) -> Ints:
    """For the variables with at most so many states. It is rounded up to what the processor counts at once."""
    length = 1
    for variable, size in enumerate(rows.sizes):
        if size <= most_size:
            length = max(length, rows.first_state[variable] + size - 1)
    return np.empty(length + -length % _STATES_AT_ONCE, np.intp)


@kernel
def grouped(rows: BitRows, variables: Ints) -> Groups:
    words = len(rows.bits)
    groups = Groups(np.array([0, words]), np.arange(words), rows.bits[:, 0].copy())
    for variable in variables:
        groups = _split(groups, rows.bits, rows.first_state[variable], rows.sizes[variable])
    return groups


@kernel
def _split(groups: Groups, bits: Words, first_state: int, size: int) -> Groups:
    """Each group parted by one variable's states. The old masks are used up."""
    room = min(len(groups.words) * size, len(bits) * _WORD) + 1
    first_piece, words, masks = np.empty(room, np.intp), np.empty(room, np.intp), np.empty(room, np.uint64)
    first_piece[0] = count = pieces = 0
    for group in range(len(groups.first_piece) - 1):
        for state in range(size):
            for piece in range(groups.first_piece[group], groups.first_piece[group + 1]):
                word, mask = groups.words[piece], groups.masks[piece]
                if state < size - 1:
                    mask &= bits[word, first_state + state]
                groups.masks[piece] ^= mask
                words[pieces], masks[pieces] = word, mask
                pieces += mask != 0  # An empty piece is overwritten, which costs less than a branch.
            if pieces > first_piece[count]:
                count += 1
                first_piece[count] = pieces
    return Groups(first_piece[: count + 1], words[:pieces], masks[:pieces])


@inlined
def count_states(groups: Groups, group: int, bits: Words, counts: Ints) -> None:
    """How many of the group's rows have each state. Four pieces share each pass over the counts."""
    for state in range(len(counts)):
        counts[state] = 0
    end = groups.first_piece[group + 1]
    for piece in range(groups.first_piece[group], end, 4):
        (a, in_a), (b, in_b) = _piece(groups, piece, end), _piece(groups, piece + 1, end)
        (c, in_c), (d, in_d) = _piece(groups, piece + 2, end), _piece(groups, piece + 3, end)
        for state in range(len(counts)):
            half = _ones(bits[a, state] & in_a) + _ones(bits[b, state] & in_b)
            counts[state] += half + _ones(bits[c, state] & in_c) + _ones(bits[d, state] & in_d)


@inlined
def _piece(groups: Groups, piece: int, end: int) -> tuple[np.uintp, np.uint64]:
    """Its word and mask. Past the end, it is empty."""
    return (np.uintp(groups.words[piece]), groups.masks[piece]) if piece < end else (np.uintp(0), np.uint64(0))


@inlined
def _ones(word: np.uint64) -> np.int64:
    """How many bits are set. The compiler knows this idiom, and makes one instruction of it."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))
