"""Runs pasted statements symbolically, to find the index that they end with."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager

from mmaviz.errors import Error
from mmaviz.notation.c_asm import run_asm
from mmaviz.notation.c_counters import Ranges, counter, has_varying_end
from mmaviz.notation.c_guards import conditions, guard_formula, jump_in
from mmaviz.notation.c_pointers import Pointer
from mmaviz.notation.c_results import Result, Results
from mmaviz.notation.c_syntax import Node
from mmaviz.notation.c_terms import Term
from mmaviz.notation.c_types import integer_type, size_of
from mmaviz.notation.c_values import Value, Variable

MAX_CALL_DEPTH = 16


class Program(Results):
    def __init__(self, source: str, in_block: bool) -> None:
        super().__init__(source, in_block)
        self.functions: dict[str, Node] = {}
        self.ranges: Ranges = {}
        self.calls = 0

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
            case "jump":
                pass
            case "asm":
                run_asm(self, node)
            case _:
                self.accesses = []
                self.offer(node, self.attempt(node))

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
        outer = self.guards
        arms = [outer + conditions(self, test, holds) for holds in (True, False)]
        self.guards = arms[0]
        self.execute(yes)
        taken, first = [each.value for each in changed], self.result
        for each, value in zip(changed, before, strict=True):
            each.value = value
        self.guards = arms[1]
        self.execute(no)
        self.guards = arms[1] if jump_in(yes) else arms[0] if jump_in(no) else outer
        # A guard leaves out single passes, and such a break would end all the later ones too.
        is_once = test.text in ("==", "!=") and isinstance(condition, Term) and guard_formula([condition], self.ranges)
        if is_once and "break" in (jump_in(yes), jump_in(no)):
            self.guards += (self.fault(test, "this break cannot be followed. Put it into the loop's condition"),)
        last = next((each for each in changed if each.value is self.result.value), None)
        for each, value in zip(changed, taken, strict=True):
            each.value = self.merged(node, condition, value, each.value)
        if self.result is not earlier and last and not self.result.is_access:
            self.result = Result(last.value)
        elif first is not earlier and self.result is not first:
            value = self.merged(node, condition, first.value, self.result.value)
            self.result = self.result._replace(value=value, guards=outer)
        elif first is not earlier and not first.is_access and any(first.value is each for each in taken):
            self.result = Result(
                next(each.value for each, value in zip(changed, taken, strict=True) if value is first.value)
            )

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
            self.scope[name].value = counter(self, self.ranges, name, condition, steps[0], irregular=name in inside)
        outer = self.guards
        if name not in self.ranges or has_varying_end(self, name, condition):
            self.guards += conditions(self, condition, True)
        self.execute(body)
        self.guards = outer
        if self.result is earlier:  # a later loop may use the same counter
            self.ranges |= ranges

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
