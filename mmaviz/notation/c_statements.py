"""Parses the statements around an index: declarations, loops, helper functions and asm blocks."""

import re

from mmaviz.notation.c_syntax import ATTRIBUTES, Node, Parser

_TEMPLATE_CALL = re.compile(r"[\w:]+ < \w+( , \w+)* > \( [^()]*,")
_ROW_POINTER = re.compile(r"\( \* \w+ \) \[")
_LOOP_HINTS = ("CUTLASS_PRAGMA_UNROLL", "CUTLASS_PRAGMA_NO_UNROLL", "CUTE_UNROLL", "CUTE_NO_UNROLL")


class StatementParser(Parser):
    """A paste may stop short, so the end of the text closes every block and statement."""

    def program(self) -> tuple[Node, ...]:
        statements: list[Node] = []
        while self.peek().kind != "end":
            if not self.accept("}"):
                statements.append(self.statement())
        return tuple(statements)

    def block(self) -> Node:
        at, statements = self.take().at, []
        while not self.accept("}", ""):
            statements.append(self.statement())
        return Node("block", "", at, tuple(statements))

    def statement(self) -> Node:
        with self.nested():
            while self.accept(*_LOOP_HINTS):
                pass
            word, at = self.peek().text, self.peek().at
            if word == "{":
                return self.block()
            if word in ("break", "continue"):
                self.accept(word)
                return self.ended(Node("jump", word, at, ()))
            if self.accept(";", ""):
                return Node("block", "", at)
            if word in ("for", "while", "do"):
                return self.loop()
            if self.accept("if"):
                self.accept("constexpr")
                condition, yes = self.operand(), self.statement()
                no = self.statement() if self.accept("else") else Node("block", "", at)
                return Node("if", "", at, (condition, yes, no))
            if self.accept("template"):
                return self.template()
            if self.accept("asm", "__asm__", "__asm"):
                return self.ended(self.asm(at))
            if self.accept("return"):
                return self.ended(Node("return", "", at, () if self.peek().text == ";" else (self.expression(),)))
            if self.accept("using", "typedef"):
                self.alias(word)
                return self.ended(Node("block", "", at))
            if self.peek(1).text == "<" and _TEMPLATE_CALL.match(self.upcoming()):
                self.templates.add(word)
            return self.declaration(()) if self.at_declaration() else self.ended(self.expressions())

    def upcoming(self, ahead: int = 0) -> str:
        return " ".join(token.text for token in self.tokens[self.index + ahead : self.index + 40])

    def ended(self, node: Node) -> Node:
        if self.peek().text != "}" and not self.accept(";", ""):
            raise self.expected("an operator or ';'")
        return node

    def expressions(self) -> Node:
        parts = [self.expression()]
        while self.accept(","):
            parts.append(self.expression())
        return parts[0] if len(parts) == 1 else Node("sequence", "", parts[0].at, tuple(parts))

    def loop(self) -> Node:
        token = self.take()
        start = condition = step = Node("block", "", token.at)
        if token.text == "do":
            body = self.statement()
            self.expect("while")
            condition = self.ended(self.operand())
            return body if condition.text == "0" else Node("loop", "", token.at, (start, condition, step, body))
        if token.text == "while":
            condition = self.operand()
        else:
            self.expect("(")
            start = self.statement()
            condition = condition if self.peek().text == ";" else self.expression()
            self.expect(";")
            step = step if self.peek().text == ")" else self.expressions()
            self.expect(")")
        return Node("loop", "", token.at, (start, condition, step, self.statement()))

    def alias(self, keyword: str) -> None:
        if keyword == "typedef":
            meaning = self.base_type() + self.stars()
            self.aliases[self.name().text] = meaning
        elif self.accept("namespace"):
            self.name()
        else:
            name = self.name().text
            if self.accept("="):
                self.aliases[name] = self.base_type() + self.stars()

    def asm(self, at: int) -> Node:
        self.accept("volatile", "__volatile__")
        self.expect("(")
        text, operands = "", []
        while self.peek().kind == "string":
            text += self.take().text[1:-1]
        while not self.accept(")"):
            if self.peek().kind == "string":
                constraint = self.take()
                if self.peek().text == "(":
                    operands.append(Node("operand", constraint.text, constraint.at, (self.operand(),)))
            elif not self.accept(":", ","):
                raise self.expected("an asm operand or ')'")
        return Node("asm", text, at, tuple(operands))

    def at_declaration(self) -> bool:
        first, second, third, fourth = map(self.peek, range(4))
        if self.is_type(first):
            return second.text not in ("(", "{") or bool(_ROW_POINTER.match(self.upcoming(1)))
        if first.text in ("auto", *ATTRIBUTES) or ("::" in first.text and second.text == "<"):
            return first.text not in self.templates
        if first.kind != "name":
            return False
        if second.kind == "name":
            return third.text in ("=", ";", "[", ",", "(", "{") or self.is_type(second)
        return second.text in ("*", "&") and third.kind == "name" and fourth.text == "="

    def template(self) -> Node:
        parameters = self.parameters("<", ">")
        return self.declaration(parameters)

    def parameters(self, opening: str, closing: str) -> tuple[Node, ...]:
        self.expect(opening)
        found: list[Node] = []
        while not self.accept(closing):
            if found:
                self.expect(",")
            is_type_name = self.accept("class", "typename")
            base = "auto" if is_type_name else self.base_type()
            if base != "void" or self.peek().text != closing:
                found.append(self.declarator(base, in_template=opening == "<"))
        return tuple(found)

    def declaration(self, template: tuple[Node, ...]) -> Node:
        start = self.index
        base = self.base_type()
        shared = any(token.text == "__shared__" for token in self.tokens[start : self.index])
        variables = [self.declarator(base)]
        if self.peek().text == "(":
            return self.function(variables[0], template)
        while self.accept(","):
            variables.append(self.declarator(base))
        return self.ended(Node("sequence", "shared" * shared, variables[0].at, tuple(variables)))

    def declarator(self, base: str, in_template: bool = False) -> Node:
        """Its parts are the type, which holds the array's extents, and the initial value if there is one."""
        to_rows = self.peek().text == "(" and _ROW_POINTER.match(self.upcoming())
        self.index += 2 * bool(to_rows)
        stars, name, extents = self.stars(), self.name(), []
        if to_rows:  # `half (*p)[40]` is an array of its own, as `half p[][40]` is
            self.expect(")")
            extents.append(Node("number", "0", name.at))
        while self.accept("["):
            extents.append(Node("number", "0", name.at) if self.peek().text == "]" else self.expression())
            self.expect("]")
        self.skip_qualifiers()
        parts = [Node("type", base + stars, name.at, tuple(extents))]
        assigned = self.accept("=")
        if to_rows and assigned:
            while self.peek().text not in (";", ""):
                self.take()
        elif self.peek().text == "{" and (extents or self.peek(1).text == "}" or self.peek(2).text == ","):
            self.skip_brackets("{", "}")
        elif self.peek().text == "{":
            parts.append(self.operand())
        elif assigned:
            parts.append(self.template_argument() if in_template else self.expression())
        return Node("variable", name.text, name.at, tuple(parts))

    def function(self, head: Node, template: tuple[Node, ...]) -> Node:
        """Its parts are the result's type, the template's parameters, its own, and the body."""
        if template:
            self.templates.add(head.text)
        lists = [Node("sequence", "", head.at, each) for each in (template, self.parameters("(", ")"))]
        if self.peek().text != "{":
            return self.ended(Node("block", "", head.at))
        return Node("function", head.text, head.at, (head.parts[0], *lists, self.block()))
