"""From a module to a program: resolves names, inlines calls and places variables."""

import re
from functools import cache

from mmaviz.errors import Error, quoted
from mmaviz.mangling import plain_name
from mmaviz.ptx.addresses import VARIABLES, region_start
from mmaviz.ptx.operands import (
    Address,
    Constant,
    Operand,
    Register,
    Special,
    Symbol,
    Vector,
    read_operands,
)
from mmaviz.ptx.program import Area, Instruction, Program, find_kernel
from mmaviz.ptx.syntax import Declaration, Function, Module, PtxError, Scope, Statement, check_size

MAX_RECURSION = 8
_MAX_CALL_DEPTH = 100
_MAX_VARIABLES = 64 << 20
_CALL = re.compile(r"(?:\(([^)]*)\)\s*,)?\s*([\w$%]+)\s*(?:,\s*\(([^)]*)\))?(.*)", re.DOTALL)
_WORD = re.compile(r"(?<![\w$%])[A-Za-z_$%][\w$]*")
_STEM = re.compile(r"(.*?)(\d+)")


def link(module: Module, name: str | None = None) -> Program:
    program = Program(module, find_kernel(module, name))
    _count_inlined(module, program.kernel)
    frame = _Frame(program, program.kernel, None, None)
    for declared in program.kernel.parameters:
        address = program.parameters.place(declared)
        frame.bound[declared, declared.name] = Symbol(declared.name, "param", address)
    frame.emit()
    program.instructions.append(Instruction("exit", (), program.instructions[-1].line if frame.starts[1:] else 1, None))
    static = sorted(program.shared.offsets, key=lambda each: each.line)
    program.shared = Area()
    starts = {each.unique_name: program.shared.place(each) for each in static}
    starts |= {each.unique_name: program.dynamic_start for each in program.dynamic}
    for instruction in program.instructions if starts else ():
        instruction.operands = tuple(_placed(each, starts) for each in instruction.operands)
    return program


def _count_inlined(module: Module, kernel: Function) -> None:
    """Refuses too many instructions before any is made: calls can multiply them at every level."""
    size = 0

    @cache
    def callees(function: Function) -> list[Function]:
        calls = (_CALL.fullmatch(each.operands) for each in function.statements if each.opcode.startswith("call"))
        found = (module.functions.get(parts[2]) for parts in calls if parts)
        return [each for each in found if each and not each.is_kernel]

    def add(function: Function, callers: list[Function]) -> None:
        nonlocal size
        size += len(function.statements)
        check_size(size)
        for callee in callees(function):
            if _may_call(callers, callee):
                add(callee, [*callers, function])

    add(kernel, [])


def _may_call(callers: list[Function], callee: Function) -> bool:
    return callers.count(callee) + 1 < MAX_RECURSION and len(callers) <= _MAX_CALL_DEPTH


def _placed(operand: Operand, starts: dict[str, int]) -> Operand:
    """Shared variables lie in the order of their declarations, so they are placed once all that are used are known."""
    if isinstance(operand, Symbol) and operand.space == "shared":
        return operand._replace(address=operand.address + starts[operand.name])
    if isinstance(operand, Address) and isinstance(operand.base, Symbol):
        return operand._replace(base=_placed(operand.base, starts))
    return operand


class _Frame:
    """One call of a function. Its `.param` variables lie in local memory."""

    def __init__(self, program: Program, function: Function, caller: _Frame | None, line: int | None) -> None:
        self.program, self.function, self.call_line = program, function, line
        self.callers: list[Function] = [*caller.callers, caller.function] if caller else []
        self.locals: Area = Area(size=caller.locals.size if caller else 0)
        self.bound: dict[tuple[Declaration, str], Operand] = {}
        self.starts: list[int] = []
        self._known: dict[tuple[Scope, str], Operand] = {}
        self._jumps: list[tuple[Instruction, list[int]]] = []

    def emit(self) -> None:
        instructions, statements = self.program.instructions, self.function.statements
        # Before any call, whose frame lies above them.
        for scope in dict.fromkeys(each for statement in statements for each in statement.scope.chain()[:-1]):
            for declared in scope.names.values():
                if declared.space in ("local", "param") and (declared, declared.name) not in self.bound:
                    self.locals.place(declared)
        self.program.local_size = max(self.program.local_size, self.locals.size)
        for statement in statements:
            self.starts.append(len(instructions))
            check_size(len(instructions))  # the copies of a call's arguments come on top of the count
            try:
                self._emit(statement)
            except PtxError:
                raise
            except Error as error:
                raise PtxError(statement.line, str(error)) from None
        self.starts.append(len(instructions))
        for jump, targets in self._jumps:
            jump.targets = tuple(self.starts[target] for target in targets)

    def _emit(self, statement: Statement) -> None:
        scope, root = statement.scope, statement.opcode.partition(".")[0]
        line = self.call_line if self.callers else statement.source and statement.source.line
        instruction = Instruction(statement.opcode, (), statement.line, line, negated=statement.negated)
        if statement.guard:
            if not isinstance(guard := self._resolve(scope, statement.guard), Register) or guard.bits != 1:
                raise Error(f"{quoted(statement.guard)} is not a predicate.")
            instruction.guard = guard
        self.program.instructions.append(instruction)
        if root == "bra":
            self._jumps.append((instruction, [_label(scope, statement.operands)]))
        elif root == "brx":
            index, _, table = (each.strip() for each in statement.operands.partition(","))
            listed = next((each.tables[table] for each in scope.chain() if table in each.tables), table)
            instruction.operands = self._operands(scope, index)
            self._jumps.append((instruction, [_label(scope, each.strip()) for each in listed.split(",")]))
        elif root == "ret" and self.callers:
            self._jumps.append((instruction, [-1]))
        elif root == "call":
            self._call(statement, instruction)
        elif root in ("tcgen05", "tex", "tld4", "suld", "sust"):
            instruction.refusal = f"mmaviz does not run {statement.opcode}."
        else:
            instruction.operands = self._operands(scope, statement.operands)

    def _call(self, statement: Statement, instruction: Instruction) -> None:
        parts = _CALL.fullmatch(statement.operands)
        if not parts:
            raise Error(f"The call {quoted(statement.operands, 60)} cannot be read.")
        callee = self.program.module.functions.get(parts[2])
        if callee is None and parts[2] == "vprintf":
            instruction.opcode = "printf"
            return
        if callee is None or callee.is_kernel:
            why = "it is a call through a pointer" if parts[4].strip() else "the file does not have its body"
            instruction.refusal = f"mmaviz cannot call {plain_name(parts[2])}: {why}."
            if parts[2] == "__assertfail":
                instruction.refusal = "An assertion of the kernel failed."
            return
        if not _may_call(self.callers, callee):
            instruction.refusal = (
                f"The call of {plain_name(callee.name)} passes the limit of {MAX_RECURSION} recursions."
            )
            return
        frame = _Frame(self.program, callee, self, instruction.source_line)
        results = frame._pair(callee.results, self._operands(statement.scope, parts[1] or ""))
        arguments = frame._pair(callee.parameters, self._operands(statement.scope, parts[3] or ""))
        if instruction.guard:  # the threads that do not call jump over the body
            instruction.negated = not instruction.negated
            self._jumps.append((instruction, [len(self.starts)]))
        self.program.instructions += [_copy(instruction, own, given, bits) for own, given, bits in arguments]
        frame.emit()
        self.program.instructions += [_copy(instruction, given, own, bits) for own, given, bits in results]

    def _pair(self, formal: list[Declaration], given: tuple[Operand, ...]) -> list[tuple[Operand, Operand, int]]:
        """A `.param` variable is shared with the caller. The rest must be copied, and are returned with their bits."""
        if len(given) != len(formal):
            raise Error(f"The call does not match the parameters of {self.function.name}.")
        copied = []
        for declared, operand in zip(formal, given, strict=True):
            is_shared = declared.space == "param" and isinstance(operand, Symbol)
            own = self.bound[declared, declared.name] = (
                operand if is_shared else self._declared(declared, declared.name)
            )
            copied += [(own, operand, declared.bits)] * (not is_shared)
        return copied

    def _operands(self, scope: Scope, text: str) -> tuple[Operand, ...]:
        return read_operands(text, lambda name: self._resolve(scope, name))

    def _resolve(self, scope: Scope, name: str) -> Operand:
        if (scope, name) not in self._known:
            self._known[scope, name] = self._meaning(scope, name)
        return self._known[scope, name]

    def _meaning(self, scope: Scope, name: str) -> Operand:
        stem = _STEM.fullmatch(name)
        for each in scope.chain():
            declared = each.names.get(name)
            series = stem and each.series.get(stem[1])
            if not declared and stem and series and int(stem[2][:10]) < (series.items or 0):
                declared = series
            if declared:
                if (declared, name) not in self.bound:
                    self.bound[declared, name] = self._declared(declared, name)
                return self.bound[declared, name]
        if name == "WARP_SZ":
            return Constant(32)
        if name.startswith("%") or name in self.program.module.functions:
            return Special(name)
        raise Error(f"{quoted(name)} is not declared.")

    def _declared(self, declared: Declaration, name: str) -> Operand:
        program = self.program
        if declared.space == "reg":
            program.registers += 1
            if declared.bits == 128:
                return Vector((Register(f"{name}.low", 64), Register(f"{name}.high", 64)))
            return Register(name, declared.bits)
        if declared.space == "shared" and declared.items == 0:
            program.dynamic.append(declared)
        elif declared.space == "shared":
            program.shared.place(declared)
        if declared.space == "shared":
            return Symbol(declared.unique_name, "shared", 0)
        if declared.space in ("local", "param"):
            return Symbol(name, "local", self.locals.place(declared))
        return Symbol(name, declared.space, self._variable(declared))

    def _variable(self, declared: Declaration) -> int:
        """The address of one in the global or constant space."""
        program = self.program
        address = region_start(VARIABLES) + program.variables.place(declared)
        names, pointing = program.module.scope.names, [declared]
        while pointing:  # what an initial value points to may be named nowhere else
            pointed = [names[each] for each in _WORD.findall(pointing.pop().initial) if each in names]
            pointing += [each for each in dict.fromkeys(pointed) if each not in program.variables.offsets]
            for each in pointed:
                program.variables.place(each)
        if program.variables.size > _MAX_VARIABLES:
            raise Error(f"The module's variables pass the limit of {_MAX_VARIABLES >> 20} MiB.")
        return address


def _copy(call: Instruction, to: Operand, source: Operand, bits: int) -> Instruction:
    name = "st.param" if isinstance(to, Symbol) else "ld.param" if isinstance(source, Symbol) else "mov"
    operands = tuple(Address(each) if isinstance(each, Symbol) else each for each in (to, source))
    return Instruction(f"{name}.{'pred' if bits == 1 else f'b{bits}'}", operands, call.line, call.source_line)


def _label(scope: Scope, name: str) -> int:
    for each in scope.chain():
        if name in each.labels:
            return each.labels[name]
    raise Error(f"There is no label {quoted(name)}.")
