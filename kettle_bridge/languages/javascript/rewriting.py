"""Turns a script into a function that can run once for each row, within its limits.

Its variables stay global, so that they keep their values from row to row. Loops and functions use up fuel, so that
time can be checked, and a `catch` lets refusals through.
"""

import json
import re

from tree_sitter import Node

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.languages.javascript.names import LOGGING
from kettle_bridge.languages.javascript.patterns import translate_pattern
from kettle_bridge.languages.javascript.syntax import FUNCTIONS, RESERVED, ParsedScript, part, parts, unwrapped, within

Pieces = list[Node | str]

LITERALS = ("string", "number", "null", "undefined", "true", "false")
_USE_FUEL = f"if(--{RESERVED}Fuel<0){RESERVED}Fuel={RESERVED}.refuel();"
_COMPARISONS = {"==": "equal", "!=": "equal", "===": "identical", "!==": "identical"}


def rewritten(script: ParsedScript, old_rhino: bool, is_interpreted: bool) -> str:
    """The text of a function that takes the runtime's hooks and gives the script as a function."""
    rewriter = _Rewriter(script, old_rhino, is_interpreted)
    pending, body = rewriter.pieces(script.root)[::-1], []
    while pending:
        piece = pending.pop()
        if isinstance(piece, str):
            body.append(piece)
        else:
            pending += rewriter.pieces(piece)[::-1]
    once, each_time = "".join(rewriter.once), "".join(rewriter.each_time)
    return f"function({RESERVED}){{var {RESERVED}Fuel=0;{once}return function(){{{each_time}{''.join(body)}\n}}}}"


def keeps_position(script: ParsedScript, regex: Node) -> bool:
    """Whether this literal may carry its `lastIndex` from one use to the next."""
    flags, callee = regex.child_by_field_name("flags"), script.call_taking(regex)
    method = callee.child_by_field_name("property") if callee else None
    is_restarted = method is not None and script.text(method) in ("replace", "match", "split", "search")
    return flags is not None and "g" in script.text(flags) and not is_restarted


def _is_literal_text(node: Node) -> bool:
    """Also a sum of literals, which Rhino works out beforehand."""
    kinds, pending = set(), [node]
    while pending:
        each = unwrapped(pending.pop())
        if each.type == "binary_expression" and part(each, "operator").type == "+":
            pending += parts(each)
        elif each.type in ("string", "number"):
            kinds.add(each.type)
        else:
            return False
    return "string" in kinds


class _Rewriter:
    def __init__(self, script: ParsedScript, old_rhino: bool, is_interpreted: bool) -> None:
        self.script, self.old_rhino = script, old_rhino
        may_meet_java_numbers = re.search(rb"\b(row|this|createRowCopy|getBigNumber)\b", script.source)
        self.watches_sums = bool(may_meet_java_numbers) and not old_rhino and not is_interpreted
        self.once: list[str] = []
        self.each_time: list[str] = []

    def pieces(self, node: Node) -> Pieces:
        match node.type:
            case "comment" | "html_comment":
                return [" "]
            case "string":
                return [self.script.text(node)]
            case "regex":
                return [self.regex(node)]
            case "variable_declaration" if node in self.script.top_level:
                ending = [] if node.children[-1].type == ";" else [";"]
                return [*self.changed(node, {node.children[0]: ["void 0,"]}), *ending]
            case "function_declaration":
                return self.function_declaration(node)
            case "statement_block":
                return self.changed(node, {node.children[0]: ["{", self.on_entering(self.script.parents[node])]})
            case "for_in_statement":
                return self.for_in(node)
            case "for_statement" | "while_statement" | "do_statement":
                return self.changed(node, {part(node, "body"): ["{", _USE_FUEL, part(node, "body"), "}"]})
            case "throw_statement":
                return [f"throw {RESERVED}.thrown((", parts(node)[0], "));"]
            case "unary_expression" if node.children[0].type == "typeof" and parts(node)[0].type == "identifier":
                name = self.script.text(parts(node)[0])
                return [f' {RESERVED}.typeOf(typeof {name},typeof {name}==="object"&&{name})']
            case "binary_expression" if self.watches_sums and part(node, "operator").type == "+":
                return self.sum(node)
            case "binary_expression":
                return self.comparison(node)
        return self.changed(node, {})

    def changed(self, node: Node, changes: dict[Node, Pieces]) -> Pieces:
        """The node's own text, with other pieces in place of some children."""
        pieces: Pieces = []
        source, position = self.script.source, node.start_byte
        for child in node.children:
            pieces += [source[position : child.start_byte].decode(), *changes.get(child, [child])]
            position = child.end_byte
        return [*pieces, source[position : node.end_byte].decode()]

    def regex(self, node: Node) -> str:
        """In Rhino 1.7R3 a literal is one object, however often it is evaluated."""
        source, _, flags = self.script.text(node)[1:].rpartition("/")
        try:
            translate_pattern(source, flags, self.old_rhino)
        except UnsupportedError as error:
            raise self.script.refusal(node, str(error).removesuffix(" is not supported"), "pattern") from None
        name = f"{RESERVED}{node.start_byte}"
        made = f"{RESERVED}.regex({json.dumps(source)},{json.dumps(flags)})"
        if keeps_position(self.script, node) and not self.old_rhino:
            return f" {made} "
        definitions = self.each_time if keeps_position(self.script, node) else self.once
        definitions.append(f"var {name}={made};")
        return f" {name} "

    def function_declaration(self, node: Node) -> Pieces:
        owner, name = self.script.parents[node], part(node, "name")
        if owner.type == "program":
            self.each_time.append(f"{self.script.text(name)}={RESERVED}{node.start_byte};")
            return self.changed(node, {name: [f"{RESERVED}{node.start_byte}"]})
        if self.script.parents[owner].type in FUNCTIONS:
            return self.changed(node, {})
        # Within a block, Rhino defines a function only on getting there.
        keyword = "" if node in self.script.top_level else "var "
        return [f"{keyword}{self.script.text(name)}=", *self.changed(node, {name: []}), ";"]

    def on_entering(self, owner: Node) -> str:
        if owner.type != "catch_clause":
            return _USE_FUEL if owner.type in FUNCTIONS else ""
        error = self.script.text(part(owner, "parameter"))
        uses = [
            node
            for node in within(part(owner, "body"))
            if node.type == "identifier" and self.script.text(node) == error
        ]
        return f"{RESERVED}.caught({error},{json.dumps(not all(self.is_only_reported(use) for use in uses))});"

    def is_only_reported(self, node: Node) -> bool:
        """Whether this use of an error is thrown again or written to the log."""
        if self.script.parents[node].type == "throw_statement":
            return True
        while self.script.parents[node].type.endswith("_expression"):
            node = self.script.parents[node]
        callee = self.script.call_taking(node)
        return callee is not None and self.script.globals.get(callee) in LOGGING

    def for_in(self, node: Node) -> Pieces:
        keyword = "var " if node.child_by_field_name("kind") and node not in self.script.top_level else ""
        source = f" of {RESERVED}.values((" if node.start_byte in self.script.for_each else f" in {RESERVED}.listed(("
        return [
            f"for({keyword}",
            part(node, "left"),
            source,
            part(node, "right"),
            "))){",
            _USE_FUEL,
            part(node, "body"),
            "}",
        ]

    def sum(self, node: Node) -> Pieces:
        """Compiled by Rhino 1.7.13, a Java number gives Java's text beside literal text, and is a number otherwise."""
        left, right = part(node, "left"), part(node, "right")
        for literal, other in ((right, left), (left, right)):
            if _is_literal_text(literal):
                return self.changed(node, {other: [f" {RESERVED}.besideText(", other, ")"]})
        return self.changed(node, {})

    def comparison(self, node: Node) -> Pieces:
        """Rhino compares two of Java's strings or numbers by value."""
        left, operator, right = part(node, "left"), part(node, "operator"), part(node, "right")
        if operator.type not in _COMPARISONS or any(unwrapped(side).type in LITERALS for side in (left, right)):
            return self.changed(node, {})
        negation = "!" if operator.type[0] == "!" else ""
        return [f" {negation}{RESERVED}.{_COMPARISONS[operator.type]}(", left, ",", right, ")"]
