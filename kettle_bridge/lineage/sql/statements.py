"""Which columns a SQL statement reads and writes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sqlglot import exp

from kettle_bridge.lineage.graph import UNDECLARED
from kettle_bridge.lineage.sql.text import SqlText

TableName = tuple[str, ...]
Syntax = Any  # a node of sqlglot's tree, whose base class differs between its versions


@dataclass(frozen=True)
class Reference:
    """A table's column, or with no table a `?`, whose `column` is then its number from 0."""

    table: TableName | None
    column: str
    operation: str | None = None
    kind: str = "identity"
    assumed: bool = False


@dataclass
class Relation:
    columns: list[tuple[str, list[Reference]]] = field(default_factory=list)
    rest: list[TableName] = field(default_factory=list)  # the tables all of whose columns it also has
    is_stacked: bool = False  # a UNION, so each of those tables has every column
    _by_name: dict[str, list[Reference]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        self._by_name = {name.lower(): references for name, references in reversed(self.columns)}

    def add(self, name: str, references: list[Reference]) -> None:
        self.columns.append((name, references))
        self._by_name.setdefault(name.lower(), references)

    def named(self, name: str) -> list[Reference] | None:
        return self._by_name.get(name.lower())

    def in_rest(self, name: str) -> list[Reference]:
        is_ambiguous = len(set(self.rest)) > 1 and not self.is_stacked and name != UNDECLARED
        return [Reference(table, name, assumed=is_ambiguous) for table in dict.fromkeys(self.rest)]

    def renamed(self, names: list[str]) -> "Relation":
        if not names:
            return self
        if self.rest:  # which column stands where is in no file
            whole = [Reference(table, UNDECLARED, assumed=True) for table in self.rest]
            return Relation([(name, whole) for name in names])
        return Relation([(name, references) for name, (_, references) in zip(names, self.columns, strict=False)])


@dataclass(frozen=True)
class _Scope:
    relations: Mapping[str, Relation]  # by alias
    shared: Mapping[str, Relation]  # common table expressions
    outer: "_Scope | None" = None
    aliases: Relation = field(default_factory=Relation)  # what the select list has named so far
    qualified: Mapping[str, set[str]] = field(default_factory=dict)  # for a column, the aliases written before it


class Statements:
    """The lineage of one or more statements. `result` is that of the last query."""

    def __init__(self, text: SqlText) -> None:
        self._text = text
        self.result: Relation | None = None
        self.read: dict[TableName, None] = {}
        self.written: list[tuple[TableName, Relation]] = []
        self.consulted: list[tuple[str, Reference]] = []
        self.joined: list[tuple[list[Reference], list[Reference]]] = []
        self.is_complete = text.is_complete
        for statement in text.statements:
            self._statement(statement)

    def _statement(self, statement: Syntax) -> None:
        scope = _Scope({}, {})
        if isinstance(statement, exp.Query):
            self.result = self._query(statement, scope)
            if into := statement.args.get("into"):
                self.written.append((self._table(into.this), self.result))
        elif isinstance(statement, (exp.Insert, exp.Create)):
            self._insert(statement, self._with_shared(statement, scope))
        elif isinstance(statement, (exp.Update, exp.Delete, exp.Merge)):
            self._change(statement, self._with_shared(statement, scope))
        elif isinstance(statement, (exp.TruncateTable, exp.Drop, exp.Alter)):
            if statement.args.get("kind") in (None, "TABLE", "VIEW"):
                tables = [table for table in statement.iter_expressions() if isinstance(table, exp.Table)]
                self.written += [(self._table(table), Relation()) for table in tables]
        elif not isinstance(statement, (exp.Set, exp.Use, exp.Commit, exp.Rollback, exp.Transaction, exp.Semicolon)):
            self.is_complete = False

    def _insert(self, statement: Syntax, scope: _Scope) -> None:
        if statement.args.get("kind") not in (None, "TABLE", "VIEW"):
            self.is_complete &= statement.args["kind"] in ("INDEX", "SCHEMA", "DATABASE", "SEQUENCE")
            return
        target, names = statement.this, []
        if isinstance(target, exp.Schema):
            listed = [each for each in target.expressions if isinstance(each, (exp.Identifier, exp.ColumnDef))]
            target, names = target.this, [self._text.restored(each.name) for each in listed]
        rows = self._query(statement.expression, scope) if statement.expression else Relation()
        if isinstance(statement, exp.Insert) and not names:  # by position, into columns that no file names
            values = [replace(each, assumed=True) for _, references in rows.columns for each in references]
            rows = Relation([(UNDECLARED, values)] if values else [], rows.rest)
        self.written.append((self._table(target), rows.renamed(names)))

    def _change(self, statement: Syntax, outer: _Scope) -> None:
        using = statement.args.get("using") or []
        others = [using] if isinstance(using, exp.Expression) else using
        already_read = set(self.read)
        scope = self._scope(statement, [statement.this, *others], outer)
        default = statement.this.alias_or_name.lower()
        changes = [statement, *(when.args["then"] for when in statement.find_all(exp.When))]
        by_alias: dict[str, Relation] = {}
        for column, value in (pair for change in changes for pair in _assignments(change)):
            rows = by_alias.setdefault(column.text("table").lower() or default, Relation())
            rows.add(self._text.restored(column.name), self._value(value, scope))
        self._conditions(statement, scope)
        if on := statement.args.get("on"):
            self._consult("join", on, scope)
        # T-SQL names an alias after UPDATE, which is no table.
        if not statement.this.alias and scope.relations.get(default, Relation()).rest != [self._table(statement.this)]:
            self.read.pop(self._table(statement.this), None)
        for alias, rows in (by_alias or {default: Relation()}).items():
            targets = scope.relations.get(alias, Relation()).rest
            self.is_complete &= len(targets) == 1
            for target in targets[:1]:
                self.written.append((target, rows))
                copied = {reference.table for _, references in rows.columns for reference in references}
                if target not in already_read | copied:
                    self.read.pop(target, None)

    def _query(self, query: Syntax, outer: _Scope) -> Relation:
        outer = self._with_shared(query, outer)
        if isinstance(query, (exp.Subquery, exp.Paren, exp.Lateral)):
            return self._query(query.this, outer)
        if isinstance(query, exp.SetOperation):
            branches: list[Relation] = []
            pending: list[Syntax] = [query]
            while pending:  # a long UNION is as deep as it is long
                each = pending.pop()
                if isinstance(each, exp.SetOperation):
                    pending += [each.expression, each.this]
                else:
                    branches.append(self._query(each, outer))
            return _stacked(branches)
        if isinstance(query, exp.Values):
            rows = [row.expressions or [row] for row in query.expressions]
            return _stacked([Relation([("", self._value(value, outer)) for value in row]) for row in rows])
        if not isinstance(query, exp.Select):
            self.is_complete = False
            return Relation()
        scope = self._scope(query, [], outer)
        for selected in query.expressions:
            self._select(selected, scope)
        self._conditions(query, scope)
        return scope.aliases

    def _select(self, selected: Syntax, scope: _Scope) -> None:
        result = scope.aliases
        if isinstance(selected, exp.Star) or (isinstance(selected, exp.Column) and selected.is_star):
            alias = selected.text("table").lower()
            for relation in (each for name, each in scope.relations.items() if alias in ("", name)):
                for column in relation.columns:
                    result.add(*column)
                result.rest += relation.rest
            return
        name = selected.alias_or_name if isinstance(selected, (exp.Alias, exp.Column)) else self._text.of(selected)
        result.add(self._text.restored(name), self._value(selected.unalias(), scope))

    def _with_shared(self, query: Syntax, outer: _Scope) -> _Scope:
        for clause in (each for each in query.iter_expressions() if isinstance(each, exp.With)):
            for shared in clause.expressions:
                name, body = shared.alias.lower(), shared.this
                is_recursive = isinstance(body, exp.SetOperation) and any(
                    table.name.lower() == name for table in body.expression.find_all(exp.Table)
                )
                for part in (body.this, body) if is_recursive else (body,):
                    relation = self._query(part, outer).renamed(shared.alias_column_names)
                    outer = replace(outer, shared={**outer.shared, name: relation})
        return outer

    def _scope(self, statement: Syntax, tables: list[Syntax], outer: _Scope) -> _Scope:
        relations: dict[str, Relation] = {}
        qualified: dict[str, set[str]] = {}
        for part in _own_parts(statement):
            if isinstance(part, exp.Column) and part.table:
                qualified.setdefault(part.name.lower(), set()).add(part.table.lower())
        scope = _Scope(relations, outer.shared, outer, Relation(), qualified)
        joins = []
        pending = [*tables, *_clauses(statement)]
        while pending:
            source = pending.pop(0)
            if isinstance(source, (exp.From, exp.Join)):
                joins += [source] if isinstance(source, exp.Join) else []
                pending.insert(0, source.this)
                continue
            pending[:0] = _clauses(source)
            if isinstance(source, exp.Subquery) and not isinstance(source.unnest(), (exp.Select, exp.SetOperation)):
                pending.insert(0, source.this)  # joins in parentheses
            else:
                alias = source.alias_or_name.lower() or str(len(relations))
                relations[alias] = self._relation(source, scope).renamed(source.alias_column_names)
        for join in joins:
            self._join(join, scope)
        return scope

    def _relation(self, source: Syntax, scope: _Scope) -> Relation:
        if isinstance(source, exp.Table) and isinstance(source.this, (exp.Identifier, exp.Dot)):
            if not source.db and source.name.lower() in scope.shared:
                return scope.shared[source.name.lower()]
            if source.name.lower() == "dual":
                return Relation()
            self.read[self._table(source)] = None
            return Relation([], [self._table(source)])
        return self._query(source, scope)

    def _join(self, join: exp.Join, scope: _Scope) -> None:
        if on := join.args.get("on"):
            self._consult("join", on, scope)
        for name in join.args.get("using") or ():
            own = scope.relations.get(join.this.alias_or_name.lower(), Relation())
            others = [relation for relation in scope.relations.values() if relation is not own]
            keys = _found(name.name, others[:1]), _found(name.name, [own])
            self.joined.append(keys)
            self.consulted += [("join", reference) for references in keys for reference in references]

    def _conditions(self, query: Syntax, scope: _Scope) -> None:
        for clause, kind in (("where", "filter"), ("having", "filter"), ("group", "group_by"), ("order", "sort")):
            if condition := query.args.get(clause):
                self._consult(kind, condition, scope)

    def _consult(self, kind: str, condition: Syntax, scope: _Scope) -> None:
        self.consulted += [(kind, reference) for reference in self._value(condition, scope)]
        for part in _own_parts(condition):
            if isinstance(part, exp.EQ) and all(isinstance(side, exp.Column) for side in (part.this, part.expression)):
                self.joined.append((self._column(part.this, scope), self._column(part.expression, scope)))

    def _value(self, value: Syntax, scope: _Scope) -> list[Reference]:
        value, references = value.unnest(), []
        for part in [value] if isinstance(value, exp.Query) else _own_parts(value):
            if isinstance(part, exp.Query):
                references += [each for _, found in self._query(part, scope).columns for each in found]
            elif isinstance(part, exp.Column) and not part.is_star:
                references += self._column(part, scope)
            elif isinstance(part, exp.Literal):
                references += [Reference(None, number) for number in self._text.parameters_in(part.name)]
        if not isinstance(value, (exp.Column, exp.Query, exp.Literal)):
            kind = "aggregation" if value.find(exp.AggFunc) else "transformation"
            wording = self._text.wording(value)
            references = [
                replace(
                    each,
                    operation=f"{each.operation.split(' -> ')[0]} -> {wording}" if each.operation else wording,
                    kind="aggregation" if each.kind == "aggregation" else kind,
                )
                for each in references
            ]
        return list({(each.table, each.column.lower()): each for each in references}.values())

    def _column(self, column: exp.Column, start: _Scope) -> list[Reference]:
        if numbers := self._text.parameters_in(column.name):
            return [Reference(None, number) for number in numbers]
        if self._text.is_variable(column.name):
            return []
        name, alias = self._text.restored(column.name), column.table.lower()
        scope: _Scope | None = start
        while scope:
            if alias in scope.relations:
                return _found(name, [scope.relations[alias]])
            if not alias:
                in_select_list = scope.aliases.named(name)
                if in_select_list is not None and column.find_ancestor(exp.Order, exp.Group, exp.Having):
                    return in_select_list
                seen_with = [scope.relations[a] for a in scope.qualified.get(name.lower(), ()) if a in scope.relations]
                if found := _found(name, seen_with if len(seen_with) == 1 else list(scope.relations.values())):
                    return found
            scope = scope.outer
        return []

    def _table(self, table: Syntax) -> TableName:
        parts = table.parts if isinstance(table, exp.Table) else [table]
        return tuple(self._text.restored(part.name) for part in parts)


def _found(name: str, relations: list[Relation]) -> list[Reference]:
    """Without the database, a bare name among several tables could be a column of any."""
    for relation in relations:
        if (references := relation.named(name)) is not None:
            return references
    together = Relation([], [table for relation in relations for table in relation.rest])
    return (relations[0] if len(relations) == 1 else together).in_rest(name)


def _stacked(branches: list[Relation]) -> Relation:
    columns = [(name, list(references)) for name, references in branches[0].columns]
    for branch in branches[1:]:
        for at, (name, references) in enumerate(columns):
            references += _found(name, [branch]) if branch.rest or at >= len(branch.columns) else branch.columns[at][1]
    rest = [table for branch in branches for table in branch.rest] if branches[0].rest else []
    return Relation(columns, rest, is_stacked=True)


def _assignments(change: Syntax) -> Iterator[tuple[Syntax, Syntax]]:
    if isinstance(change, exp.Update):
        yield from ((each.this, each.expression) for each in change.expressions if isinstance(each, exp.EQ))
    elif isinstance(change, exp.Insert) and change.this and change.expression:
        yield from zip(change.this.expressions, change.expression.expressions, strict=False)


def _clauses(statement: Syntax) -> list[Syntax]:
    clauses = [each for each in statement.iter_expressions() if isinstance(each, (exp.From, exp.Join))]
    return sorted(clauses, key=lambda each: isinstance(each, exp.Join))


def _own_parts(expression: Syntax) -> Iterator[Syntax]:
    """All within it, down to its subqueries but not into them."""
    return expression.walk(bfs=False, prune=lambda part: part is not expression and isinstance(part, exp.Query))
