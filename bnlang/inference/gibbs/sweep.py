"""The kernel that runs a chain."""

import math

from bnlang.base.compiling import inlined, lean_kernel, subroutine
from bnlang.inference.gibbs.layout import Blocks, Chain, Sites
from bnlang.inference.gibbs.moves import LEAST_TOTAL, change, fold_levels, refresh, u, uniform, weigh, weigh_tables
from bnlang.inference.sparse.passes import (
    Workspace,
    backward,
    belief,
    centre,
    first_product,
    forward,
    log_of_root,
    span,
    start_backward,
)
from bnlang.inference.sparse.program import LEFT, NONE, RESULT, RIGHT, Program
from bnlang.model.arrays import Floats, Ints

_SWEEPS_BETWEEN_REFRESHES = 64


@lean_kernel
def sweep(net: Sites, blocks: Blocks, chain: Chain, moments: Floats, recorded: Ints, draws: Ints) -> bool:
    """A sweep for each row of `draws`, which gets the recorded states. False if the arithmetic lost the chain.

    The two rows of `moments` add up the chances of every state, and their squares.
    """
    for row in range(len(draws)):
        if row % _SWEEPS_BETWEEN_REFRESHES == 0:
            refresh(net, chain)
        for variable in net.singles:
            if not _move_single(net, chain, variable):
                return False
        for block in range(len(blocks.blocks)):
            in_logs = blocks.blocks[block]["in_logs"] != 0
            while not _move_block(net, blocks, chain, block, in_logs):
                if in_logs:
                    return False
                in_logs = True
        for slot in range(len(chain.chances)):
            moments[0, slot] += chain.chances[slot]
            moments[1, slot] += chain.chances[slot] * chain.chances[slot]
        for column in range(len(recorded)):
            draws[row, column] = chain.states[u(recorded[column])]
    return True


@inlined
def _move_single(net: Sites, chain: Chain, variable: int) -> bool:
    site = net.sites[u(variable)]
    at, size = site["at"], site["size"]
    has_gates = site["first_cause"] < site["last_cause"] or site["gate"] != NONE
    total = 0.0 if has_gates else weigh_tables(net, chain, variable, chain.chances, at, False)
    if total <= LEAST_TOTAL:
        total = weigh(net, chain, variable, chain.chances, at, False)
    threshold, scale, so_far, state = uniform(chain) * total, 1 / total, 0.0, 0
    for slot in span(at, at + size):
        so_far += chain.chances[slot]
        state += so_far <= threshold
        chain.chances[slot] *= scale
    change(net, chain, variable, min(state, size - 1))
    return total > 0


@subroutine
def _move_block(net: Sites, blocks: Blocks, chain: Chain, number: int, in_logs: bool) -> bool:
    """Forward, backward for the members' chances, then a draw. False, with no state changed, if it needs logs."""
    block = blocks.blocks[number]
    members = block["last_site"] - block["first_site"]
    leaves = members + block["last_gate"] - block["first_gate"] + block["last_slice"] - block["first_slice"]
    tensors = blocks.tensors[block["first_tensor"] : block["last_tensor"]]
    program = Program(tensors, blocks.products[block["first_product"] : block["last_product"]], leaves)
    work = Workspace(chain.values, chain.gradients, chain.scales, in_logs)
    _fill_leaves(net, blocks, chain, number, program, work)

    for tensor in range(leaves, len(tensors)):
        if not forward(program, work, tensor):
            return False
    for tensor in range(len(tensors) - 1, leaves - 1, -1):
        step = tensors[tensor]
        if step["parent"] == NONE:
            if not log_of_root(program, work, tensor) > -math.inf:
                return False
            start_backward(program, work, tensor)
        to_left, to_right = not members <= step["left"] < leaves, not members <= step["right"] < leaves
        if not backward(program, work, tensor, to_left, to_right):
            return False
    for member in range(members):
        site = net.sites[block["first_site"] + member]
        if site["is_reported"] and not belief(program, work, member, chain.chances, site["at"]):
            return False

    for tensor in range(len(tensors) - 1, leaves - 1, -1):
        step = tensors[tensor]
        result = step["start"] if step["parent"] == NONE else chain.chosen[tensor]
        product = _draw_product(program, work, tensor, result, uniform(chain))
        chain.chosen[step["left"]] = program.products[product, LEFT]
        chain.chosen[step["right"]] = program.products[product, RIGHT]
    for member in range(members):
        variable = net.sites[block["first_site"] + member]["variable"]
        change(net, chain, variable, chain.chosen[member] - tensors[member]["start"])
    return True


@inlined
def _fill_leaves(net: Sites, blocks: Blocks, chain: Chain, number: int, program: Program, work: Workspace) -> None:
    block, leaf = blocks.blocks[number], 0
    for site in range(block["first_site"], block["last_site"]):
        chain.in_block[net.sites[site]["variable"]] = True
    for site in range(block["first_site"], block["last_site"]):
        weigh(net, chain, site, work.values, program.tensors[leaf]["start"], work.in_logs)
        if not work.in_logs:
            centre(program, work, leaf)
        leaf += 1
    for position in range(block["first_gate"], block["last_gate"]):
        gate = net.gates[blocks.gates[position]]
        seen = net.level_maps[gate["level_map"] + chain.states[gate["child"]]]
        fold_levels(
            net, chain, blocks.gates[position], NONE, gate["levels"] - 1 if chain.in_block[gate["child"]] else seen
        )
        for level in range(gate["levels"]):
            chance = chain.levels[level]
            work.values[program.tensors[leaf]["start"] + level] = math.log(chance) if work.in_logs else chance
        if not work.in_logs:
            centre(program, work, leaf)
        leaf += 1
    for site in range(block["first_site"], block["last_site"]):
        chain.in_block[net.sites[site]["variable"]] = False

    source = blocks.logs if work.in_logs else blocks.numbers
    for position in range(block["first_slice"], block["last_slice"]):
        piece, own = blocks.slices[position], program.tensors[leaf]
        row = piece["start"]
        for p in span(piece["first_pick"], piece["last_pick"]):
            row += chain.states[u(blocks.picks[p]["variable"])] * blocks.picks[p]["stride"]
        for k in span(0, own["stop"] - own["start"]):
            work.values[u(own["start"]) + k] = source[u(row) + k]
        work.scales[leaf]["reach"] = piece["reach"]
        leaf += 1


@inlined
def _draw_product(program: Program, work: Workspace, tensor: int, result: int, chance: float) -> int:
    """One of the products that add up to this result, in proportion to its share."""
    step, products, values = program.tensors[tensor], program.products, work.values
    low = first_product(program, tensor, result)
    # Centring may have rescaled the result or either operand since, so the shares are added up afresh.
    total, stop = 0.0, low
    while stop < step["last"] and products[u(stop), RESULT] == result:
        total += _share(program, work, stop, values[result])
        stop += 1
    remaining, drawn = chance * total, low
    for product in range(low, stop):
        share = _share(program, work, product, values[result])
        if share > 0 and remaining >= 0:
            drawn = product
        remaining -= share
    return int(drawn)


@inlined
def _share(program: Program, work: Workspace, product: int, whole: float) -> float:
    left, right = work.values[program.products[u(product), LEFT]], work.values[program.products[u(product), RIGHT]]
    return float(math.exp(left + right - whole) if work.in_logs else left * right)
