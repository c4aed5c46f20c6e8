"""Parses a script, refuses what is not ECMAScript 5, and finds out which of its names are global."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from kettle_bridge.errors import UnsupportedError

LONGEST_SCRIPT = 2_000_000
DEEPEST_NESTING = 2_000
# The rewritten scripts keep names that begin with this to themselves.
RESERVED = "$kettle"
FUNCTIONS = ("function_declaration", "function_expression", "method_definition")

_ES5 = frozenset(
    """
    program comment html_comment expression_statement empty_statement statement_block variable_declaration
    variable_declarator function_declaration function_expression method_definition formal_parameters if_statement
    else_clause for_statement for_in_statement while_statement do_statement switch_statement switch_body switch_case
    switch_default try_statement catch_clause finally_clause throw_statement return_statement break_statement
    continue_statement labeled_statement statement_identifier identifier property_identifier this undefined null true
    false number string string_fragment escape_sequence regex regex_pattern regex_flags array object pair arguments
    parenthesized_expression sequence_expression assignment_expression augmented_assignment_expression
    ternary_expression binary_expression unary_expression update_expression member_expression subscript_expression
    call_expression new_expression
    """.split()
)
_NEWER_TOKENS = frozenset("** **= ?? ??= &&= ||= ?. let const async await of".split())
_ES5_NUMBER = re.compile(r"0[xX][0-9a-fA-F]+|[0-9.]+([eE][-+]?[0-9]+)?")
_ENDED_BY_SEMICOLON = ("expression_statement", "variable_declaration", "return_statement", "throw_statement")
_GAP = re.compile(rb"(?:\s|//[^\n]*|/\*.*?\*/)*", re.S)
_FOR_EACH = re.compile(rb"\bfor(\s+each)\s*\(")


@dataclass
class ParsedScript:
    name: str
    source: bytes
    root: Node
    for_each: frozenset[int]  # where Rhino's `for each` loops start
    parents: dict[Node, Node] = field(default_factory=dict)
    # Each identifier that means a global variable, with its name.
    globals: dict[Node, str] = field(default_factory=dict)
    top_level: set[Node] = field(default_factory=set)  # the nodes outside all functions
    declared: list[str] = field(default_factory=list)

    def text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode()

    def refusal(self, node: Node, what: str, feature: str) -> UnsupportedError:
        line = self.source.count(b"\n", 0, node.start_byte) + 1
        return UnsupportedError(
            f"line {line} of script '{self.name}': {what} is not supported", f"JavaScript: {feature}"
        )

    def user_of(self, node: Node) -> tuple[Node, Node]:
        """What takes an expression's value, and the expression with its parentheses."""
        while self.parents[node].type == "parenthesized_expression":
            node = self.parents[node]
        return self.parents[node], node

    def call_taking(self, node: Node) -> Node | None:
        """What is called with this expression as an argument."""
        user, _ = self.user_of(node)
        return self.parents[user].child_by_field_name("function") if user.type == "arguments" else None


def part(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    assert child is not None
    return child


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.type.endswith("comment")]


def unwrapped(node: Node) -> Node:
    while node.type == "parenthesized_expression":
        node = parts(node)[0]
    return node


def within(node: Node, into_functions: bool = True) -> Iterator[Node]:
    """The node and all inside it, in the order of the text."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        if into_functions or current == node or current.type not in FUNCTIONS:
            pending += reversed(parts(current))


def target_of(node: Node) -> Node | None:
    """The variable or member that this node assigns, changes or deletes."""
    match node.type:
        case "assignment_expression" | "augmented_assignment_expression" | "for_in_statement":
            return unwrapped(part(node, "left"))
        case "update_expression":
            return unwrapped(part(node, "argument"))
        case "unary_expression" if part(node, "operator").type == "delete":
            return unwrapped(part(node, "argument"))
        case "variable_declarator" if node.child_by_field_name("value"):
            return part(node, "name")
        case "function_declaration":
            return part(node, "name")
    return None


def parse_script(name: str, text: str) -> ParsedScript:
    if len(text) > LONGEST_SCRIPT:
        raise UnsupportedError(f"script '{name}' is longer than {LONGEST_SCRIPT:,} characters", "JavaScript: size")
    source = text.encode()
    # The parser gets plain `for` loops. The source keeps the word, since it may be part of a string.
    blanked = _FOR_EACH.sub(lambda found: b"for" + b" " * (len(found[0]) - 4) + b"(", source)
    loops = frozenset(found.start() for found in _FOR_EACH.finditer(source))
    script = ParsedScript(name, source, Parser(_language()).parse(blanked).root_node, loops)
    _resolve(script)
    return script


@cache
def _language() -> Language:
    return Language(tree_sitter_javascript.language())


def _resolve(script: ParsedScript) -> None:
    script.declared = _declared_in(script, script.root)
    pending: list[tuple[Node, frozenset[str], bool, int]] = [(script.root, frozenset(), True, 0)]
    while pending:
        node, local, is_top, depth = pending.pop()
        if depth > DEEPEST_NESTING:
            raise script.refusal(node, f"nesting more than {DEEPEST_NESTING:,} deep", "size")
        _check(script, node, is_top)
        if is_top:
            script.top_level.add(node)
        if node.type == "identifier" and script.text(node) not in local:
            script.globals[node] = script.text(node)
        inner = local | _local_names(script, node) if node.type in (*FUNCTIONS, "catch_clause") else local
        for child in reversed(node.children):
            script.parents[child] = node
            if node.type == "function_declaration" and child.type == "identifier":
                pending.append((child, local, is_top, depth + 1))
            else:
                pending.append((child, inner, is_top and node.type not in FUNCTIONS, depth + 1))


def _local_names(script: ParsedScript, node: Node) -> set[str]:
    if node.type == "catch_clause":
        return {script.text(part(node, "parameter"))}
    names = {"arguments", *map(script.text, parts(part(node, "parameters"))), *_declared_in(script, part(node, "body"))}
    own_name = node.child_by_field_name("name") if node.type == "function_expression" else None
    return names | {script.text(own_name)} if own_name else names


def _declared_in(script: ParsedScript, body: Node) -> list[str]:
    names = []
    for node in within(body, into_functions=False):
        if node.type in ("variable_declarator", "function_declaration"):
            names.append(script.text(part(node, "name")))
        elif node.type == "for_in_statement" and node.child_by_field_name("kind"):
            names.append(script.text(part(node, "left")))
    return list(dict.fromkeys(names))


def _trips_rhino(script: ParsedScript, node: Node) -> bool:
    """Rhino takes no comma at the end of a list, and forgets a line break that comes before a block comment."""
    if node.type not in ("arguments", "formal_parameters", *_ENDED_BY_SEMICOLON) or node.has_error:
        return False
    tokens = [child for child in node.children if child.type != "comment"]
    if node.type not in _ENDED_BY_SEMICOLON:
        return tokens[-2].type == ","
    gap = _GAP.match(script.source, tokens[-1].end_byte)
    assert gap
    is_last = script.source[gap.end() : gap.end() + 1] in (b"", b"}")
    return tokens[-1].type != ";" and gap[0].rstrip(b" \t").endswith(b"*/") and not is_last


def _check(script: ParsedScript, node: Node, is_top: bool) -> None:
    kind = node.type
    if node.is_error or node.is_missing or (kind == "return_statement" and is_top) or _trips_rhino(script, node):
        raise script.refusal(node, "this syntax (an error, or Rhino's own, such as XML)", "syntax")
    if node.is_named:
        is_newer = (
            kind not in _ES5
            or (kind == "number" and not _ES5_NUMBER.fullmatch(script.text(node)))
            or (kind == "escape_sequence" and script.text(node).startswith("\\u{"))
            or (kind == "identifier" and (script.text(node).startswith(RESERVED) or "\\" in script.text(node)))
            or (kind == "method_definition" and node.children[0].type not in ("get", "set"))
            or (kind == "catch_clause" and not node.child_by_field_name("parameter"))
            or (kind == "for_in_statement" and node.child_by_field_name("value") is not None)
        )
    else:
        is_newer = kind in _NEWER_TOKENS
    if is_newer:
        what = kind.replace("_", " ")
        raise script.refusal(node, f"this {what}" if node.is_named else f"'{kind}'", what)
    if kind == "expression_statement" and script.text(node).strip(";")[1:-1] == "use strict":
        raise script.refusal(node, "strict mode", "strict mode")
