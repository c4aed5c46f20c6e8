"""Proves, where it can, that a script keeps nothing from one row for the next."""

from collections.abc import Collection

from tree_sitter import Node

from kettle_bridge.languages.javascript.names import KETTLE, STANDARD
from kettle_bridge.languages.javascript.rewriting import LITERALS, keeps_position
from kettle_bridge.languages.javascript.syntax import FUNCTIONS, ParsedScript, part, parts, target_of, unwrapped, within
from kettle_bridge.languages.javascript.usage import Usage

# The variables that this row has certainly assigned. None where the script cannot get.
Assigned = frozenset[str] | None

# Through these a script can reach objects that outlive the row.
_LASTING_MEMBERS = frozenset(
    """prototype constructor __proto__ call apply bind callee caller lastIndex defineProperty defineProperties
    getPrototypeOf freeze seal preventExtensions __defineGetter__ __defineSetter__""".split()
)
_REMEMBERING = frozenset({"getProcessCount", "LoadScriptFromTab"})
_VARIABLE_READERS = frozenset({"getVariable", "getEnvironmentVar"})


def is_row_by_row(usage: Usage, fields: Collection[str], results: Collection[str]) -> bool:
    """`fields` are the variables set for each row, and `results` those read after it."""
    start, main, end = usage.scripts[:3]
    mentioned = usage.mentioned
    if usage.reaches_any_variable or usage.remembers_matches or mentioned & _REMEMBERING or parts(end.root):
        return False
    if "setVariable" in mentioned and mentioned & _VARIABLE_READERS:
        return False
    if usage.members & _LASTING_MEMBERS or not _only_defines(start):
        return False
    constants = {target_of(node) for node in start.top_level}
    changing = {name for name, writes in usage.writes.items() if any(write.target not in constants for write in writes)}
    if _changes_lasting_objects(usage):
        return False
    flow = _Flow(usage, changing)
    hoisted = [main.text(part(node, "name")) for node in parts(main.root) if node.type == "function_declaration"]
    at_end = flow.statement(main, main.root, frozenset([*fields, *hoisted, "row", "rowMeta"]))
    for name in [*results, "trans_Status"]:
        flow.read(name, at_end)
    return not flow.stale


def _only_defines(start: ParsedScript) -> bool:
    """Whether a start script gives no more than functions and plain constants."""
    for node in within(start.root):
        if node.type == "regex" and keeps_position(start, node):
            return False
    for statement in parts(start.root):
        if statement.type == "variable_declaration":
            values = [declarator.child_by_field_name("value") for declarator in parts(statement)]
        elif statement.type == "expression_statement" and parts(statement)[0].type == "assignment_expression":
            values = [part(parts(statement)[0], "right")]
        elif statement.type in ("function_declaration", "empty_statement"):
            continue
        else:
            return False
        if not all(value is None or _is_constant(start, value) for value in values):
            return False
    return True


def _is_constant(script: ParsedScript, value: Node) -> bool:
    plain = (*LITERALS, "string_fragment", "escape_sequence", "binary_expression", "unary_expression", "arguments")
    return all(
        node.type in (*plain, "parenthesized_expression", "call_expression")
        or script.globals.get(node) == "getVariable"
        for node in within(value)
    )


def _changes_lasting_objects(usage: Usage) -> bool:
    """Built-in objects and the start script's functions last. So a script may only change objects that it makes."""
    made: set[str] = set()
    others: set[str] = set()
    for script in usage.scripts:
        for node in within(script.root):
            target = target_of(node)
            if target and target.type == "identifier":
                value = node.child_by_field_name("value") or node.child_by_field_name("right")
                is_new = (
                    node.type in ("variable_declarator", "assignment_expression") and value and _is_new(script, value)
                )
                (made if is_new else others).add(script.text(target))
            elif node.type == "formal_parameters":
                others.update(map(script.text, parts(node)))
            elif node.type == "catch_clause":
                others.add(script.text(part(node, "parameter")))
    fresh = made - others - STANDARD - (KETTLE - {"row"})
    return any(script.text(part(member, "object")) not in fresh for script, member in usage.changed_members)


def _is_new(script: ParsedScript, value: Node) -> bool:
    value = unwrapped(value)
    if value.type == "new_expression":
        arguments = value.child_by_field_name("arguments")
        made = script.globals.get(part(value, "constructor"))
        return made == "Array" or (made == "Object" and not (arguments and parts(arguments)))
    if value.type == "call_expression":
        callee = script.text(part(value, "function"))
        return callee in ("createRowCopy", "JSON.parse") or callee.endswith(".split")
    return value.type in ("array", "object")


class _Flow:
    """Follows a row through the script, noting reads of variables that an earlier row may have set."""

    def __init__(self, usage: Usage, changing: set[str]) -> None:
        self.changing = changing
        self.stale: set[str] = set()
        self.breaks: list[list[Assigned]] = [[]]
        self.mentions: set[str] = set()
        # What each function reads that it has not assigned, and the names through which it may call others.
        self.needs: dict[str, tuple[set[str], set[str]]] = {}
        needs: dict[str, tuple[set[str], set[str]]] = {}
        for script in usage.scripts:
            for node in parts(script.root):
                if node.type == "function_declaration":
                    self.statement(script, part(node, "body"), frozenset())
                    stale, mentions = needs.setdefault(script.text(part(node, "name")), (set(), set()))
                    stale |= self.stale
                    mentions |= self.mentions
                    self.stale, self.mentions = set(), set()
        self.needs = needs

    def read(self, name: str, assigned: Assigned) -> None:
        """Whatever gets hold of a function may call it at once."""
        if assigned is None:
            return
        self.mentions.add(name)
        needed, seen, pending = {name} & self.changing, {name}, [name]
        while pending:
            stale, mentions = self.needs.get(pending.pop(), (set(), set()))
            needed |= stale
            pending += mentions - seen
            seen |= mentions
        self.stale |= needed - assigned

    def expression(self, script: ParsedScript, root: Node | None, assigned: Assigned) -> Assigned:
        # A name on the stack is assigned when its turn comes. The flag says whether a node is certainly evaluated.
        pending: list[tuple[Node | str, bool]] = [(root, True)] if root else []
        while pending and assigned is not None:
            node, is_certain = pending.pop()
            if isinstance(node, str):
                assigned = assigned | {node} if is_certain else assigned
            elif node in script.globals:
                self.read(script.globals[node], assigned)
            elif node.type in FUNCTIONS:
                self.statement(script, part(node, "body"), assigned)
            elif node.type == "variable_declarator" and not node.child_by_field_name("value"):
                continue
            elif node.type in ("assignment_expression", "variable_declarator") and target_of(node) in script.globals:
                pending += [(script.text(unwrapped(parts(node)[0])), is_certain), (parts(node)[1], is_certain)]
            else:
                operator = node.child_by_field_name("operator")
                branches = node.type == "ternary_expression" or (operator is not None and operator.type in ("&&", "||"))
                pending += [(each, is_certain and not (branches and at)) for at, each in enumerate(parts(node))][::-1]
        return assigned

    def statement(self, script: ParsedScript, node: Node | None, assigned: Assigned) -> Assigned:
        if node is None:
            return assigned
        match node.type:
            case "program" | "statement_block":
                return self.sequence(script, parts(node), assigned)
            case "if_statement":
                return self.choice(script, node, assigned)
            case "switch_statement":
                return self.switch(script, node, assigned)
            case "for_statement" | "for_in_statement" | "while_statement" | "do_statement" | "labeled_statement":
                return self.loop(script, node, assigned)
            case "try_statement":
                body, handler, finalizer = (
                    each and (each.child_by_field_name("body") or each)
                    for each in map(node.child_by_field_name, ("body", "handler", "finalizer"))
                )
                ends = [self.statement(script, each, assigned) for each in (body, handler) if each]
                self.statement(script, finalizer, assigned)
                return _in_all(ends)
            case "break_statement" | "continue_statement" | "return_statement" | "throw_statement":
                assigned = self.expression(script, node, assigned)
                if node.type == "break_statement":
                    self.breaks[-1].append(assigned)
                return None
        return self.expression(script, node, assigned)

    def sequence(self, script: ParsedScript, statements: list[Node], assigned: Assigned) -> Assigned:
        # A function declared within another may be called before its text; the global ones are in `needs`.
        for node in statements:
            if node.type == "function_declaration" and script.parents[node].type != "program":
                self.statement(script, part(node, "body"), assigned)
        for node in statements:
            if node.type != "function_declaration":
                assigned = self.statement(script, node, assigned)
        return assigned

    def choice(self, script: ParsedScript, node: Node | None, assigned: Assigned) -> Assigned:
        ends = []
        while node and node.type == "if_statement":
            assigned = self.expression(script, part(node, "condition"), assigned)
            ends.append(self.statement(script, part(node, "consequence"), assigned))
            otherwise = node.child_by_field_name("alternative")
            node = parts(otherwise)[0] if otherwise else None
        return _in_all([*ends, self.statement(script, node, assigned)])

    def switch(self, script: ParsedScript, node: Node, assigned: Assigned) -> Assigned:
        assigned = end = self.expression(script, part(node, "value"), assigned)
        cases = parts(part(node, "body"))
        self.breaks.append([] if any(case.type == "switch_default" for case in cases) else [assigned])
        for case in cases:
            self.expression(script, case.child_by_field_name("value"), assigned)
            end = self.sequence(script, case.children_by_field_name("body"), assigned)
        return _in_all([*self.breaks.pop(), end])

    def loop(self, script: ParsedScript, node: Node, assigned: Assigned) -> Assigned:
        """Nothing that the body assigns counts afterwards, since it may be skipped or left anywhere."""
        for name in ("initializer", "right"):
            assigned = self.expression(script, node.child_by_field_name(name), assigned)
        tested = self.expression(script, node.child_by_field_name("condition"), assigned)
        inside = assigned = assigned if node.type == "do_statement" else tested
        if (key := target_of(node)) and inside is not None:
            inside = inside | {script.globals[key]} if key in script.globals else self.expression(script, key, inside)
        # A plain `break` in a labelled block leaves the switch around it.
        self.breaks.append(self.breaks[-1] if node.type == "labeled_statement" else [])
        self.statement(script, part(node, "body"), inside)
        self.breaks.pop()
        self.expression(script, node.child_by_field_name("increment"), assigned)
        return assigned


def _in_all(ends: list[Assigned]) -> Assigned:
    reached = [end for end in ends if end is not None]
    return frozenset.intersection(*reached) if reached else None
