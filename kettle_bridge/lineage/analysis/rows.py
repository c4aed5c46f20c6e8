"""The fields on a hop, including those that no file declares."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from kettle_bridge.lineage.graph import UNDECLARED, Node, distinct
from kettle_bridge.lineage.traversal import depth_first
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import STRING


@dataclass(frozen=True, eq=False)
class StreamField:
    holder: FieldHolder
    nodes: tuple[Node, ...]  # several where hops merge
    typed: bool = True  # False: the holder's type is a guess

    @property
    def name(self) -> str:
        return self.holder.name

    @classmethod
    def untyped(cls, name: str, *nodes: Node) -> "StreamField":
        return cls(FieldHolder(name, STRING), nodes, typed=False)

    def renamed(self, name: str) -> "StreamField":
        return replace(self, holder=self.holder.changed(name=name))


class Undeclared:
    """The fields that `SELECT *` or an unknown step may give. Each comes into being when something names it.

    `make` builds one from its name and from what the `parents` have of that name. Only one that `supplies` can do
    without them.
    """

    def __init__(
        self,
        make: Callable[[str, list[StreamField]], StreamField],
        parents: Sequence["Undeclared"] = (),
        hidden: Collection[str] = (),
        supplies: bool = False,
    ) -> None:
        self.make, self.parents, self.supplies = make, parents, supplies
        self.hidden = {name.lower() for name in hidden}
        self.found: dict[str, StreamField] = {}
        self.children: list[Undeclared] = []
        for parent in parents:
            parent.children.append(self)

    def find(self, name: str) -> StreamField | None:
        key = name.lower()

        def lacking(each: "Undeclared") -> list["Undeclared"]:
            settled = key in each.found or key in each.hidden or any(key in parent.found for parent in each.parents)
            return [] if settled else list(each.parents)

        for each in depth_first([self], lacking):
            each.take(name)
        return self.found.get(key)

    def take(self, name: str) -> bool:
        """Make the field from what the parents have by now, and say whether it is new."""
        key = name.lower()
        if key in self.found or key in self.hidden:
            return False
        sources = [parent.found[key] for parent in self.parents if key in parent.found]
        if sources or self.supplies:
            self.found[key] = self.make(sources[0].name if sources else name, sources)
        return key in self.found

    def spread(self) -> None:
        """Carry what was found here to the steps that were analysed before anything named it."""
        pending = [(child, each.name) for each in self.found.values() for child in self.children]
        while pending:
            child, name = pending.pop()
            if child.take(name):
                pending += [(further, name) for further in child.children]


@dataclass(frozen=True, eq=False)
class Rows:
    declared: tuple[StreamField, ...] = ()  # with one called `*` if there is a `rest`
    rest: Undeclared | None = field(default=None, repr=False)

    @property
    def fields(self) -> list[StreamField]:
        """Those that are known by name so far."""
        named = [each for each in self.declared if each.name != UNDECLARED]
        declared = {each.name.lower() for each in named} if self.rest else set()
        return named + [each for key, each in self.rest.found.items() if key not in declared] if self.rest else named

    @cached_property
    def _by_name(self) -> dict[str, StreamField]:
        return {each.name.lower(): each for each in reversed(self.declared)}

    @property
    def star(self) -> StreamField | None:
        return self._by_name.get(UNDECLARED)

    def known(self, name: str) -> StreamField | None:
        key = name.lower()
        return self._by_name.get(key) or (self.rest.found.get(key) if self.rest else None)

    def find(self, name: str) -> StreamField | None:
        """The field of that name. If none is declared but there may be one, from now on there is."""
        return self.known(name) or (self.rest.find(name) if self.rest else None)

    def laid_out_as(self, other: "Rows") -> "Rows":
        """The same fields, in the order and with the types of rows that they merge into."""
        fields = [self.known(each.name) for each in other.declared] if other.rest else list(self.declared)
        if len(fields) != len(other.declared):
            return self
        pairs = zip(fields, other.declared, strict=True)
        return Rows(tuple(replace(model, nodes=own.nodes if own else ()) for own, model in pairs), self.rest)

    def renamed(self, renames: Iterable[tuple[str | None, str | None]]) -> "Rows":
        names = {found: new for old, new in renames if old and new and (found := self.find(old))}
        if not names:
            return self
        fields = [each.renamed(names[each]) if each in names else each for each in self.fields]
        hidden = [each.name for each in (*self.fields, *fields)]
        return Rows((*fields, *filter(None, [self.star])), _merged_rest([self], hidden))


def merge(hops: Sequence[Rows], alike: bool = True) -> Rows:
    """Hops that are `alike` have one layout, so what one has, all have. Kettle merges those by position.

    Where positions are not known, and for other hops, names decide.
    """
    if len(hops) <= 1:
        return hops[0] if hops else Rows()
    if alike and not any(rows.rest for rows in hops) and len({len(rows.declared) for rows in hops}) == 1:
        return Rows(tuple(map(_merged, zip(*(rows.declared for rows in hops), strict=True))))
    names = {each.name.lower(): each.name for rows in hops for each in (*rows.fields, *rows.declared)}
    find = Rows.find if alike else Rows.known
    fields = tuple(_merged([each for rows in hops if (each := find(rows, name))]) for name in names.values())
    return Rows(fields, _merged_rest(hops, names, alike))


def _merged(same: Sequence[StreamField]) -> StreamField:
    best = next((each for each in same if each.typed), same[0])
    nodes = distinct(node for each in same for node in each.nodes)
    return StreamField(best.holder.changed(name=same[0].name), tuple(nodes), best.typed)


def _merged_rest(hops: Sequence[Rows], hidden: Collection[str], alike: bool = False) -> Undeclared | None:
    parents = [rows.rest for rows in hops if rows.rest]

    def make(name: str, sources: list[StreamField]) -> StreamField:
        return _merged([each for parent in parents if (each := parent.find(name))] if alike else sources)

    return Undeclared(make, parents, hidden) if parents else None
