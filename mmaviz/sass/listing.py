"""A listing as a whole."""

from functools import cached_property

from mmaviz.errors import Error
from mmaviz.mangling import plain_name
from mmaviz.sass.function import Function
from mmaviz.sass.instruction import Instruction
from mmaviz.sass.reading import read_functions
lazy from mmaviz.sass.timing import schedule


class Listing:
    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise Error(f"A listing is read from its text, not from a {type(text).__name__}.")
        self.functions = read_functions(text)

    def __repr__(self) -> str:
        return f"<Listing of {len(self.instructions):,} instructions>"

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [each for function in self.functions for each in function.instructions]

    def function(self, which: str | int | None = None, *addresses: int) -> Function:
        """By its name or its number from 1; else the first that has those addresses."""
        if which is None:
            having = (each for each in self.functions if all(address in each.by_address for address in addresses))
            return next(having, self.functions[0])
        for number, each in enumerate(self.functions, 1):
            if str(which) in (str(number), each.name, plain_name(each.name)):
                return each
        names = ", ".join(f"{number}: {plain_name(each.name)}" for number, each in enumerate(self.functions[:12], 1))
        raise Error(f"The listing has no function {str(which)[:80]!r}. It has: {names}.")

    def cycles(
        self, first_address: int, last_address: int, function: str | int | None = None, latency: int | None = None
    ) -> int:
        """Between the two issues, for one warp that takes no branch. `latency` is that of global memory."""
        own = self.function(function, first_address, last_address)
        issues = schedule(own.at(first_address), own.at(last_address), latency)
        return issues[-1].cycle - issues[0].cycle
