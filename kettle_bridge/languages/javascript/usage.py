"""What a step's scripts do with their global variables, as far as their text shows."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from kettle_bridge.languages.javascript import names
from kettle_bridge.languages.javascript.java_classes import unsupported_part
from kettle_bridge.languages.javascript.rewriting import LITERALS
from kettle_bridge.languages.javascript.syntax import FUNCTIONS, ParsedScript, part, parts, target_of, unwrapped, within

_CHANGING_METHODS = (
    "push",
    "unshift",
    "splice",
    "set",
    "nvl",
    "replace",
    "add",
    "append",
    "put",
    "remove",
    "clear",
    "apply",
)
_ARITHMETIC = frozenset("+ - * / % < > <= >= & | ^ << >> >>> ~".split())
_CONVERTERS = names.VALUE_FUNCTIONS | {"parseInt", "parseFloat", "isNaN", "String", "Number"}
_PLAIN_CONTAINERS = ("expression_statement", "variable_declaration", "arguments", "array")
_CONDITIONS = ("condition", "value", "right")


class Write(NamedTuple):
    script: ParsedScript
    target: Node


class Usage:
    def __init__(self, scripts: Sequence[ParsedScript]) -> None:
        """`scripts` are the start, main and end scripts, then those that they load."""
        self.scripts = scripts
        self.mentioned = {name for script in scripts for name in script.globals.values()}
        self.writes: dict[str, list[Write]] = defaultdict(list)
        self.members: set[str] = set()
        self.changed_members: list[tuple[ParsedScript, Node]] = []
        self.reaches_any_variable = False
        self.calls_computed_members = False
        for script in scripts:
            for node in within(script.root):
                self._note(script, node)
        self.remembers_matches = "RegExp" in self.mentioned and any(name.startswith("$") for name in self.members)

    def _note(self, script: ParsedScript, node: Node) -> None:
        target = target_of(node)
        if target in script.globals:
            self.writes[script.globals[target]].append(Write(script, target))
        elif target and target.type in ("member_expression", "subscript_expression"):
            self.changed_members.append((script, target))
        if node.type == "this":
            self.reaches_any_variable = True
        elif node.type == "member_expression":
            self.members.add(script.text(part(node, "property")))
        elif node.type == "subscript_expression":
            index = part(node, "index")
            self.members.update([script.text(index)[1:-1]] if index.type == "string" else [])
            self.calls_computed_members |= script.user_of(node)[0].type == "call_expression"

    def references(self, name: str) -> Iterator[tuple[ParsedScript, Node]]:
        for script in self.scripts:
            yield from ((script, node) for node, other in script.globals.items() if other == name)

    def sets_elements_of(self, name: str) -> bool:
        return any(script.globals.get(part(target, "object")) == name for script, target in self.changed_members)

    def refuse_what_cannot_run(self, fields: Collection[str], is_compatible: bool) -> None:
        refused = names.REFUSED | {"Function"} | ({"row", "createRowCopy"} if is_compatible else set())
        for name in sorted((self.mentioned & refused) - self.writes.keys() - set(fields)):
            if name in ("java", "Packages"):
                self._refuse_unknown_classes(name)
                continue
            script, node = next(self.references(name))
            if name in names.JAVA:
                raise script.refusal(node, f"using Java ({name})", "Java classes")
            if name in names.OUTSIDE_WORLD:
                raise script.refusal(node, f"{name}(), which reaches outside the transformation,", name)
            raise script.refusal(node, f"'{name}'", name)
        for script, node in self.references("Math"):
            member = script.parents[node].child_by_field_name("property")
            if member and script.text(member) in names.INEXACT_MATH:
                what = f"Math.{script.text(member)}"
                raise script.refusal(node, f"{what}, whose last digit may differ from Java's,", what)

    def _refuse_unknown_classes(self, root: str) -> None:
        for script, node in self.references(root):
            if script.parents[node].type == "expression_statement":  # old scripts begin with `java;`
                continue
            path, whole = [root], node
            while (user := script.parents[whole]).type == "member_expression":
                path.append(script.text(part(user, "property")))
                whole = user
            if unknown := unsupported_part(path):
                raise script.refusal(node, f"using Java ({unknown})", "Java classes")

    def undefined(self) -> set[str]:
        """The variables of the main script that can only be fields."""
        known = names.STANDARD | names.KETTLE | names.REFUSED | set(self.writes)
        return set(self.scripts[1].globals.values()).difference(known, *(script.declared for script in self.scripts))

    def certainly_read(self) -> set[str]:
        """The variables that the main script reads whichever branches it takes."""
        main = self.scripts[1]
        pending, found = [] if self.reaches_any_variable else parts(main.root), set()
        while pending:
            node = pending.pop()
            operator = node.child_by_field_name("operator")
            if node in main.globals:
                found.add(main.globals[node])
            elif node.type in ("if_statement", "switch_statement", "ternary_expression") or (
                operator and operator.type in ("&&", "||")
            ):
                pending.append(parts(node)[0])
            elif node.type in FUNCTIONS or (operator and operator.type == "typeof"):
                continue
            elif node.type.endswith(("_expression", "_declarator")) or node.type in _PLAIN_CONTAINERS:
                pending += parts(node)
        return found

    def needing_wrappers(self) -> set[str]:
        """The variables for which it may show that a field is an object, and not a plain value."""
        return {
            name
            for script in self.scripts
            for node, name in script.globals.items()
            if self.reaches_any_variable or not self._takes_only_the_value(script, node)
        }

    def _takes_only_the_value(self, script: ParsedScript, node: Node) -> bool:
        user, node = script.user_of(node)
        operator = user.child_by_field_name("operator")
        if user.type == "member_expression":
            return target_of(script.user_of(user)[0]) != user
        if user.type == "arguments":
            name = script.globals.get(script.call_taking(node) or user)
            return name in _CONVERTERS and name not in self.writes
        if operator and operator.type in ("==", "!="):
            return any(unwrapped(side).type in LITERALS for side in parts(user))
        is_operand = operator is not None and operator.type in _ARITHMETIC
        return is_operand or user.type == "augmented_assignment_expression" or target_of(user) == node

    def influences(self) -> dict[str, set[str]]:
        """For each global name, those that directly flow into it or decide whether it is set.

        All that a function mentions counts as flowing into its name and into the variables that it sets.
        """
        flows: dict[str, set[str]] = defaultdict(set)
        for script in self.scripts:
            for node in within(script.root):
                changed = _changed_by(script, node)
                if changed is not None:
                    flows[changed] |= _deciding(script, node)
                callee = node.child_by_field_name("function") if node.type == "call_expression" else None
                if callee in script.globals and script.globals[callee] in self.writes:
                    flows[_call_of(script.globals[callee])] |= _deciding(script, node)
        return flows


def reaching(flows: dict[str, set[str]], name: str) -> set[str]:
    """The name and all that flows into it, however indirectly."""
    found, pending = {name}, [name]
    while pending:
        fresh = flows.get(pending.pop(), set()) - found
        found |= fresh
        pending += fresh
    return found


def _call_of(function: str) -> str:
    return f"{function}()"


def _changed_by(script: ParsedScript, node: Node) -> str | None:
    target = target_of(node)
    if node.type == "call_expression":
        callee = part(node, "function")
        if script.globals.get(callee) == "putRow":
            return "putRow"
        if script.globals.get(callee) == "setVariable":
            return "getVariable"
        method = callee.child_by_field_name("property")
        is_statement = script.parents[node].type == "expression_statement"
        target = callee if method and is_statement and script.text(method).startswith(_CHANGING_METHODS) else None
    while target and target.type in ("member_expression", "subscript_expression"):
        target = unwrapped(part(target, "object"))
    return script.globals.get(target) if target else None


def _deciding(script: ParsedScript, node: Node) -> set[str]:
    """The global names in a statement or expression, and in the conditions that it is under."""
    regions, found = [part(node, "right") if node.type == "for_in_statement" else node], set()
    while node in script.parents:
        node = script.parents[node]
        if node.type.endswith("_statement") or node.type in ("ternary_expression", "switch_case"):
            regions += filter(None, map(node.child_by_field_name, _CONDITIONS))
        elif node.type == "function_declaration":
            name = script.text(part(node, "name"))
            found |= {name, _call_of(name)}
    return found | {script.globals[each] for region in regions for each in within(region) if each in script.globals}
