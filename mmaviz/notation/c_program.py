"""Runs pasted statements symbolically, to find the index that they end with."""

import re
from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from mmaviz.errors import Error
from mmaviz.notation import c_terms as terms
from mmaviz.notation.c_pointers import Pointer, is_vector
from mmaviz.notation.c_syntax import Node
from mmaviz.notation.c_terms import Term
from mmaviz.notation.c_types import LANE_NAMES, integer_type, size_of
from mmaviz.notation.c_values import Value, Values, Variable

MAX_CALL_DEPTH = 16


class Result(NamedTuple):
    value: Value | Error
    is_access: bool = False
    instruction: str | None = None


class Program(Values):
    def __init__(self, source: str, in_block: bool) -> None:
        super().__init__(source, in_block)
        self.result = Result(Error("The code has no index. End it with an expression such as row * 64 + column."))
        self.functions: dict[str, Node] = {}
        self.ranges: dict[str, tuple[int, int, int]] = {}
        self.calls = self.accesses_seen = 0

    def run(self, statements: tuple[Node, ...]) -> None:
        for statement in statements:
            self.execute(statement)
        last = [each for each in statements if each.kind != "block" or each.parts][-1:]
        if last and last[0].kind == "function":
            _, template, parameters, body = last[0].parts
            for parameter in (*template.parts, *parameters.parts):
                self.declare(parameter, shared=False)
            self.execute(body)

    @contextmanager
    def inner_scope(self, outer: ChainMap[str, Variable]) -> Iterator[None]:
        saved, self.scope = self.scope, outer.new_child()
        try:
            yield
        finally:
            self.scope = saved

    def execute(self, node: Node) -> None:
        self.spend()
        match node.kind:
            case "function":
                self.functions[node.text] = node
            case "block":
                with self.inner_scope(self.scope):
                    for part in node.parts:
                        self.execute(part)
            case "sequence" | "return":
                for part in node.parts:
                    self.declare(part, node.text == "shared") if part.kind == "variable" else self.execute(part)
            case "loop":
                with self.inner_scope(self.scope):
                    self.loop(*node.parts)
            case "if":
                self.branch(node)
            case "asm":
                self.asm(node)
            case _:
                self.accesses = []
                self.offer(node, self.attempt(node))

    def offer(self, node: Node, value: Value | Error) -> None:
        """Bookkeeping after an access, such as `sum += v` or `addr += 32`, does not replace it."""
        accesses, self.accesses = self.accesses, []
        is_update = node.kind.startswith("assign") and bool(node.text)
        if not isinstance(value, Error):
            if not (self.result.is_access and is_update):
                self.result = Result(value, False, _vector_access("ld", value) if isinstance(value, Pointer) else None)
            return
        pointer, op = max(reversed(accesses), key=lambda each: _rank(each[0]), default=(None, ""))
        earlier = self.result.value
        if self.names_shared_array(node) and not (pointer and pointer.shared):
            self.result = Result(value)
        elif pointer and any(_rank(pointer)):
            if not isinstance(earlier, Pointer) or _rank(pointer) >= _rank(earlier):
                self.found_access(pointer, _vector_access(op, pointer) if op else None)
        elif not (node.kind == "call" and len(node.parts) == 1):
            settled = is_update or node.kind == "call" or (isinstance(earlier, Pointer) and earlier.shared)
            if not (self.result.is_access and settled and node.kind in ("call", "variable", "assign", "assign after")):
                self.result = Result(value)

    def names_shared_array(self, node: Node) -> bool:
        named = (self.scope[part.text].value for part in node.walk() if part.kind == "name" and part.text in self.scope)
        return any(isinstance(value, Pointer) and value.shared for value in named)

    def found_access(self, value: Value | Error, instruction: str | None) -> None:
        self.accesses_seen += isinstance(value, Pointer) and value.shared
        if self.accesses_seen > 1:
            self.notes.append("The code has several accesses; this is the last.")
        self.result = Result(value, True, instruction)

    def declare(self, node: Node, shared: bool) -> None:
        (declared, *initial), name = node.parts, node.text
        type_name, self.accesses = declared.text, []
        value: Value | Error
        if declared.parts:
            value, type_name = self.array(node, shared), f"{type_name}[]"
        elif initial:
            value = self.lane_if_unknown(name, self.attempt(initial[0], type_name))
            self.offer(node, value)
            if type_name == "auto" and isinstance(value, Term):
                type_name = (value.narrow or value.kind).name
        elif type_name.endswith("*"):
            value = Pointer(name, type_name[:-1], pointee=type_name[:-1])
        else:
            value = (
                self.attempt(Node("name", name, node.at), type_name) if name not in self.scope else self.undefined(name)
            )
        self.scope[name] = Variable(type_name, value)

    def array(self, node: Node, shared: bool) -> Pointer | Error:
        element = node.parts[0].text
        try:
            extents = tuple(map(self.integer, node.parts[0].parts))
        except Error as error:
            return error
        if any(each.high < 0 for each in extents) or any(each.number == 0 for each in extents[1:]):
            return self.fault(node, f"the extents of {node.text} must be positive")
        return Pointer(
            node.text, element, tuple(each.number for each in extents), shared, pointee=element, rows=extents[1:]
        )

    def branch(self, node: Node) -> None:
        test, yes, no = node.parts
        condition = self.attempt(test)
        if isinstance(condition, Term) and condition.number is not None:
            self.execute(yes if condition.number else no)
            return
        changed = [self.scope[name] for name in self.assigned_names(node) if name in self.scope]
        before, earlier = [each.value for each in changed], self.result
        self.execute(yes)
        taken, first = [each.value for each in changed], self.result
        for each, value in zip(changed, before, strict=True):
            each.value = value
        self.execute(no)
        last = next((each for each in changed if each.value is self.result.value), None)
        for each, value in zip(changed, taken, strict=True):
            each.value = self.merged(node, condition, value, each.value)
        if self.result is not earlier and last and not self.result.is_access:
            self.result = Result(last.value)
        elif first is not earlier and self.result is not first:
            self.result = self.result._replace(value=self.merged(node, condition, first.value, self.result.value))
        elif first is not earlier and not first.is_access and any(first.value is each for each in taken):
            self.result = Result(
                next(each.value for each, value in zip(changed, taken, strict=True) if value is first.value)
            )
        elif self.result is not earlier:
            self.notes.append("Every lane was taken to pass the if around the index.")

    def merged(self, node: Node, condition: Value | Error, yes: Value | Error, no: Value | Error) -> Value | Error:
        if yes is no:
            return yes
        if isinstance(condition, Error) or isinstance(yes, Error) or isinstance(no, Error):
            return next(each for each in (condition, yes, no) if isinstance(each, Error))
        try:
            return self.chosen(node, self.as_integer(node, condition), yes, no)
        except Error as error:
            return error

    def assigned_names(self, node: Node) -> set[str]:
        self.spend(len(parts := list(node.walk())) // 8)
        return {part.parts[0].text for part in parts if part.kind.startswith("assign") and part.parts[0].kind == "name"}

    def loop(self, start: Node, condition: Node, step: Node, body: Node) -> None:
        earlier, ranges = self.result, dict(self.ranges)
        self.execute(start)
        self.result = earlier
        steps, inside = step.parts if step.kind == "sequence" else (step,), self.assigned_names(body)
        name = next(iter(self.assigned_names(steps[0])), "") if steps else ""
        for changing in (inside | self.assigned_names(step)) - {name}:
            if known := self.scope.get(changing):
                cause = f"{changing} changes from one pass of the loop to the next. Write it in terms of the counter"
                known.value = self.fault(body, cause)
        if name in self.scope:
            self.scope[name].value = self.counter(name, condition, steps[0], irregular=name in inside)
        self.execute(body)
        if self.result is earlier:  # a later loop may use the same counter
            self.ranges |= ranges

    def counter(self, name: str, condition: Node, step: Node, irregular: bool) -> Value | Error:
        first, stride = self.scope[name].value, self.attempt(step.parts[-1])
        if not isinstance(first, Term) or not isinstance(stride, Term):
            return self.fault(step, f"the values of the loop's counter {name} cannot be followed")
        is_linear = step.text in ("+", "-") and not irregular
        by = (stride.number or 0) * (-1 if step.text == "-" else 1) * is_linear
        bound = (
            self.attempt(condition.parts[1]) if condition.kind == "binary" and condition.parts[0].text == name else None
        )
        values = range(0)
        if (
            by
            and isinstance(bound, Term)
            and bound.number is not None
            and condition.text in ("<", "<=", ">", ">=", "!=")
        ):
            values = range(first.low, bound.low + {"<=": 1, ">=": -1}.get(condition.text, 0), by)
        # Without a range, only a count of passes keeps the free name to values that the loop takes.
        by_passes = is_linear and (first.number is None or not (values or (first.number, by) == (0, 1)))
        unique = f"{name}_pass" if by_passes else name
        while unique in LANE_NAMES:
            unique += "_pass"
        self.ranges.pop(unique, None)
        if by_passes:
            self.notes.append(f"{unique} counts the passes of the loop over {name}.")
            if values:
                self.ranges[unique] = (0, (values[-1] - values[0]) // by, 1)
            passes = terms.variable(unique, *self.ranges.get(unique, (0, terms.MAX_FREE_VALUE))[:2])
            return terms.binary(step.text, first, terms.binary("*", passes, stride))
        if first.number is None:
            return self.fault(step, f"the values of the loop's counter {name} cannot be followed")
        if not values:
            return terms.cast(terms.variable(unique), first.kind)
        low, high = sorted((values[0], values[-1]))
        self.ranges[unique] = (low, high, abs(by))
        return terms.cast(terms.variable(unique, low, high), first.kind)

    def asm(self, node: Node) -> None:
        operands = [operand.parts[0] for operand in node.parts]
        for operand, target in zip(node.parts, operands, strict=True):
            if "=" in operand.text and target.kind == "name" and (known := self.scope.get(target.text)):
                if "%laneid" in node.text:
                    known.value = self.typed(node, terms.LANE, known.type)
                elif "cvta.to.shared" in node.text:
                    known.value = self.attempt(Node("call", "cvta_to_shared", node.at, (node, operands[-1])))
                    self.result = Result(known.value)
                else:
                    known.value = self.fault(node, f"{target.text} is the result of an asm block")
        match = re.search(r"\[\s*[%$](\d{1,3})\s*(?:\+\s*(?:[%$](\d{1,3})|(\w+))\s*)?\]", node.text)
        if not match or re.search(r"mbarrier\.|(ld|st)\.global", node.text):
            return
        value = self.result.value
        if operands:
            if max(int(match[1]), int(match[2] or 0)) >= len(operands):
                raise self.fault(node, f"the asm block has no operand for {match[0]}")
            extra = operands[int(match[2])] if match[2] else Node("number", match[3] or "0", node.at)
            try:
                address = self.value(operands[int(match[1])])
                address = replace(address, numeric=True, rows=()) if isinstance(address, Pointer) else address
                value = self.combined(node, "+", address, self.value(extra))
            except Error as error:
                value = error
        if isinstance(value, Term):
            value = Pointer("the address", offset=value, in_bytes=True)
        text = " ".join(re.sub(r"\\[ntr]", " ", node.text).split())
        self.found_access(replace(value, shared=True) if isinstance(value, Pointer) else value, text)

    def call_helper(self, node: Node) -> Value | None:
        function = self.functions.get(node.text)
        if function is None:
            return None
        result, template, parameters, body = function.parts
        if self.calls >= MAX_CALL_DEPTH:
            raise self.fault(node, f"calls are limited to a depth of {MAX_CALL_DEPTH}")
        returns = [part for part in body.walk() if part.kind == "return" and part.parts]
        if len(returns) > 1 or (returns and returns[0] is not body.parts[-1]):
            raise self.fault(function, f"{node.text} must have one return, at its end")
        bound = self.bound(node, template.parts, node.parts[0].parts) | self.bound(
            node, parameters.parts, node.parts[1:]
        )
        earlier, accesses = self.result, self.accesses
        self.calls += 1
        try:
            with self.inner_scope(ChainMap(bound, self.scope.maps[-1])):
                for statement in body.parts[: -1 if returns else None]:
                    self.execute(statement)
                if returns:
                    return self.converted(returns[0].parts[0], result.text)
        finally:
            self.calls -= 1
            self.accesses = accesses
            if returns or not self.result.is_access:
                self.result = earlier
        raise self.fault(node, f"{node.text} returns no value")

    def bound(self, call: Node, parameters: tuple[Node, ...], arguments: tuple[Node, ...]) -> dict[str, Variable]:
        if len(arguments) > len(parameters):
            raise self.fault(call, f"{call.text} is given too many arguments")
        found = {}
        for index, parameter in enumerate(parameters):
            declared, *default = parameter.parts
            argument = next(iter((*arguments[index : index + 1], *default)), None)
            missing = self.fault(call, f"{call.text} is not given {parameter.text}")
            type_name = (
                "auto"
                if declared.parts or (declared.text.endswith("*") and not size_of(declared.text[:-1]))
                else declared.text
            )
            found[parameter.text] = Variable(type_name, self.attempt(argument, type_name) if argument else missing)
            if argument and argument.text in self.scope and type_name.endswith("&") and integer_type(type_name[:-1]):
                found[parameter.text] = self.scope[argument.text]
        return found


def _rank(pointer: Pointer) -> tuple[bool, bool]:
    """Shared memory comes before other arrays, and those that lanes index before arrays of registers."""
    return pointer.shared, "lane" in pointer.offset.text


def _vector_access(op: str, pointer: Pointer) -> str | None:
    """The load or store of the pointer's type; a bare address says so only through a vector cast."""
    size = size_of(pointer.pointee)
    if pointer.numeric or not is_vector(pointer.pointee) or size not in (2, 4, 8, 16):
        return None
    return f"{op}.shared.{'b16' if size == 2 else 'b32' if size == 4 else f'v{size // 4}.b32'}"
