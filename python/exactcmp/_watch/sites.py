"""Finds the *sites* in compiled code: the instructions that can turn one value into another.

The tracer reads a site's operands and result from the frame's stack, so their slots must be right.
They are worked out as the compiler does it, and code for which that does not add up is refused.
"""

import dis
import inspect
import sys
from dataclasses import dataclass
from types import CodeType
from typing import Literal, TypeAlias

#: "get" is an attribute, an item, or a loop's next value. The last three are no operations: they
#: pass a function's arguments or result to the operation that it runs within.
SiteKind: TypeAlias = Literal["call", "operator", "get", "store", "entry", "return", "hand-over"]

_KINDS: dict[str, SiteKind] = {
    **dict.fromkeys(["CALL", "CALL_KW", "CALL_FUNCTION_EX"], "call"),
    **dict.fromkeys(["BINARY_OP", "COMPARE_OP", "FORMAT_VALUE", "FORMAT_WITH_SPEC"], "operator"),
    **dict.fromkeys(["UNARY_INVERT", "UNARY_NEGATIVE", "CONTAINS_OP"], "operator"),
    **dict.fromkeys(["BINARY_SUBSCR", "LOAD_ATTR", "FOR_ITER"], "get"),
    **dict.fromkeys(["STORE_SUBSCR", "STORE_SLICE", "STORE_ATTR"], "store"),
    **dict.fromkeys(["RETURN_VALUE", "YIELD_VALUE"], "return"),
}
_NEVER_GO_ON = ("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE", "JUMP_FORWARD")
_NEVER_GO_ON += ("JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")  # type: ignore[assignment]
# Since 3.15, a loop keeps an index beside its iterator.
_LOOP_SLOTS = 2 if sys.version_info >= (3, 15) else 1


@dataclass(eq=False)
class Site:
    """Instructions are counted in code units, and slots from the frame's first variable."""

    kind: SiteKind
    instruction: dis.Instruction
    start: int
    first_slot: int
    slots: int
    file: str
    lines: list[int]
    #: The instructions that may come next. There is a result only at the first.
    ends: tuple[int, ...] = ()
    result_slot: int | None = None
    #: Whether an error raised at its end is caught just as one from the site itself would be.
    can_raise: bool = False
    #: The operator, or the attribute that is read, called or indexed.
    name: str = ""
    keywords: tuple[str, ...] = ()
    #: How many more seconds its searches may take. See `losses.search`.
    allowance: float = 2.0


def _effect(instruction: dis.Instruction, jump: bool = False) -> int:
    # Python 3.11 counts a call's arguments as gone one instruction early.
    if instruction.opname == "CALL":
        return -1 - (instruction.arg or 0)
    special = {"PRECALL": 0, "RETURN_GENERATOR": 1}.get(instruction.opname)
    if special is not None:
        return special
    return dis.stack_effect(instruction.opcode, instruction.arg, jump=jump)


def _depths(code: CodeType, bytecode: dis.Bytecode, steps: list[dis.Instruction]) -> dict[int, int]:
    """The depth of the stack before each instruction that can be reached, by its index."""
    index_at = {step.offset: index for index, step in enumerate(steps)}
    handlers = bytecode.exception_entries  # type: ignore[attr-defined]
    waiting = [(0, 0), *((index_at[it.target], it.depth + it.lasti + 1) for it in handlers)]
    depths: dict[int, int] = {}
    while waiting:
        index, depth = waiting.pop()
        if depths.get(index, depth) != depth or not 0 <= depth <= max(code.co_stacksize, 1):
            raise ValueError(f"the stack of {code.co_name} does not add up")
        if index not in depths and index < len(steps):
            depths[index], step = depth, steps[index]
            if step.opcode in dis.hasjrel and step.opname != "END_ASYNC_FOR":
                waiting.append((index_at[step.argval], depth + _effect(step, jump=True)))
            if step.opname not in _NEVER_GO_ON:
                waiting.append((index + 1, depth + _effect(step)))
    return depths


def find_sites(code: CodeType) -> list[Site]:
    bytecode = dis.Bytecode(code)
    steps = list(bytecode)
    depths = _depths(code, bytecode, steps)
    variables = len(code.co_varnames) + len(code.co_freevars)
    variables += len(set(code.co_cellvars) - set(code.co_varnames))
    handler_at = {
        offset: entry.target
        for entry in bytecode.exception_entries  # type: ignore[attr-defined]
        for offset in range(entry.start, entry.end, 2)
    }
    index_at = {step.offset: index for index, step in enumerate(steps)}

    def lines(*some: dis.Instruction) -> list[int]:
        return [it.positions.lineno for it in some if it.positions and it.positions.lineno]

    sites: list[Site] = []
    file = code.co_filename
    # The attribute that each stack entry was last read as.
    attributes: dict[int, str] = {}
    keywords: tuple[str, ...] = ()
    for index, depth in sorted(depths.items()):
        step, first = steps[index], index
        while steps[first - 1].opname == "EXTENDED_ARG":
            first -= 1
        start, top, effect = steps[first].offset // 2, variables + depth, _effect(step)
        kind = (
            "get"
            if step.argrepr == "[]" and step.opname == "BINARY_OP"
            else _KINDS.get(step.opname)
        )
        if step.opname == "KW_NAMES":
            keywords = code.co_consts[step.arg or 0]
        elif step.opname == "RESUME" and not (step.arg or 0) & 3:
            count = code.co_argcount + bool(code.co_flags & inspect.CO_VARARGS)
            after = steps[index + 1]
            if count and after.opname not in _KINDS:
                sites.append(Site("entry", step, after.offset // 2, 0, count, file, lines(after)))
        elif kind == "return":
            sites.append(Site(kind, step, start, top - 1, 1, file, lines(step)))
        # An attribute that leaves two entries is a method, whose call is a site of its own.
        elif kind and not (step.opname == "LOAD_ATTR" and effect):
            ends = [steps[index + 1]]
            slots = -effect if kind == "store" else 1 - effect
            if step.opname == "FOR_ITER":
                slots = _LOOP_SLOTS
                ends += steps[index_at[step.argval] :][:3]
            site = Site(kind, step, start, top - slots, slots, file, lines(step, *ends))
            site.ends = tuple(end.offset // 2 for end in ends)
            site.result_slot = None if kind == "store" else top + effect - 1
            site.can_raise = handler_at.get(step.offset) == handler_at.get(ends[0].offset)
            site.name = _name(step, kind, attributes.get(top - slots, ""))
            if kind == "call":
                site.keywords, keywords = keywords, ()
            sites.append(site)
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            attributes[top - 1] = step.argval
        elif kind or effect > 0:
            attributes.pop(top + effect - 1, None)
    return sites


def _name(step: dis.Instruction, kind: SiteKind, attribute: str) -> str:
    if step.opname in ("LOAD_ATTR", "COMPARE_OP"):
        return str(step.argval)
    if step.opname == "CONTAINS_OP":
        return "not in" if step.arg else "in"
    fixed = {"FOR_ITER": "iteration", "UNARY_INVERT": "~", "UNARY_NEGATIVE": "-"}.get(step.opname)
    operator = "format" if step.opname.startswith("FORMAT") else step.argrepr
    by_kind = {"operator": operator, "store": "assignment", "get": attribute or "indexing"}
    return fixed or by_kind.get(kind, attribute)
