"""From the text of a Java expression to a typed expression of the plan."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice, product
from typing import Any

from kettle_bridge.errors import UnsupportedError
from kettle_bridge.jdk.numbers import wrap_int, wrap_long
from kettle_bridge.jdk.strings import from_units, to_units
from kettle_bridge.languages.expression_parser import ExpressionStep, parse_expression
from kettle_bridge.languages.java import operators
from kettle_bridge.languages.java.methods import CONSTANTS, Methods
from kettle_bridge.languages.java.typed import BOXES, CLASSES, NUMERIC, Typed, not_supported
from kettle_bridge.plan.conversion import as_type
from kettle_bridge.plan.expressions import Literal
from kettle_bridge.plan.functions import java
from kettle_bridge.plan.functions.logic import list_length
from kettle_bridge.plan.operators import Source
from kettle_bridge.plan.plan import upstream_of
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, NUMBER, STRING, KettleType

_MOST_GUESSES = 250
_KEYWORDS = {
    "null": Typed(Literal(None, STRING), "null", True),
    "true": Typed(Literal(True, BOOLEAN), "boolean"),
    "false": Typed(Literal(False, BOOLEAN), "boolean"),
}
_IMPORTED = ("String", "Math", "System", *BOXES.values())
_CLASS_NAMES = {
    **{written: name for name in _IMPORTED for written in (name, f"java.lang.{name}")},
    "java.math.BigDecimal": "BigDecimal",
    "java.math.RoundingMode": "RoundingMode",
    "java.util.Date": "Date",
    "java.text.SimpleDateFormat": "SimpleDateFormat",
}
_OTHER_CLASSES = ("Character", "Float", "Short", "Byte", "StrictMath", "Thread", "Runtime", "Class", "Object")
_ESCAPE = re.compile(r"\\(?:u+([0-9a-fA-F]{4})|([0-3][0-7]{0,2}|[4-7][0-7]?)|(.))")
_ESCAPED = dict(zip("btnfr\"'\\", "\b\t\n\f\r\"'\\", strict=True))


def compile_java_expression(step: ExpressionStep, rows: Stream, fields: Iterable[Field], text: str) -> Typed:
    tree = parse_expression("kettle_bridge.languages.java", text)
    if isinstance(tree, int):
        raise step.unsupported(
            f"the Java expression has a mistake, or syntax that is not supported, at '{text[tree : tree + 30]}'",
            "Java: syntax",
        )
    compiler = _Compiler(step, rows, fields, text)
    try:
        return compiler.of(tree.children[0])
    except UnsupportedError as error:
        if step.may_have_more_fields and "String" in error.feature:
            return _with_other_types(compiler, tree, error)
        raise


def _with_other_types(compiler: "_Compiler", tree: Any, error: UnsupportedError) -> Typed:
    """In analysis, a field that nobody declared is taken for text. Its real type may be one that fits."""
    names = {str(node.children[0]) for node in tree.find_data("name")}
    texts = [field for name, field in compiler.fields.items() if name in names and field.type is STRING]
    kinds = (STRING, NUMBER, INTEGER, DATE, BOOLEAN, BIGNUMBER)
    guesses = chain(([kind] * len(texts) for kind in kinds), product(kinds, repeat=len(texts)))
    for guess in islice(guesses, _MOST_GUESSES):
        for field, kind in zip(texts, guess, strict=True):
            compiler.fields[field.name] = Field(field.holder.changed(type=kind), as_type(field, kind))
        with suppress(UnsupportedError):
            return compiler.of(tree.children[0])
    raise error


class _Compiler:
    def __init__(self, step: ExpressionStep, rows: Stream, fields: Iterable[Field], text: str) -> None:
        self.step, self.rows = step, rows
        self.fields = {field.name: field for field in fields}
        self.methods = Methods(step.environment, keep_whole=text.count("substring") > 1)
        sources = (operator for operator in upstream_of([rows.operator]) if isinstance(operator, Source))
        self.from_host = {column for source in sources for column in source.columns}

    def of(self, node: Any) -> Typed:
        return getattr(self, f"on_{node.data}", self.on_operators)(*node.children)

    def on_operators(self, first: Any, *rest: Any) -> Typed:
        result = self.of(first)
        for operator, operand in zip(rest[::2], rest[1::2], strict=True):
            result = operators.infix(str(operator), result, self.of(operand), self.step.environment, self.from_host)
        return result

    def on_prefix(self, operator: str, operand: Any) -> Typed:
        return operators.prefix(str(operator), self.of(operand))

    def on_conditional(self, *parts: Any) -> Typed:
        return operators.conditional(*map(self.of, parts))

    def on_name(self, name: str) -> Typed:
        if name in _KEYWORDS:
            return _KEYWORDS[name]
        if name not in self.fields:
            if self.step.has_error_hop and not self.step.may_have_more_fields:
                raise not_supported(f"the unknown name {name}")
            other = self.rows[str(name)].name
            raise self.step.error(f"there is no field '{name}'. In Java, letter case matters: write '{other}'.")
        field = self.fields[name]
        if not isinstance(field.type, KettleType) or field.type not in CLASSES:
            raise not_supported(f"a field of type {field.type}")
        return Typed(field.value, CLASSES[field.type], True)

    def on_number(self, token: str) -> Typed:
        text = token.lower()
        if not text.startswith("0x") and re.search("[.edf]", text):
            if text.endswith("f"):
                raise not_supported("a float")
            return Typed(Literal(float(text.rstrip("d")), NUMBER), "double")
        digits, (kind, bits, wrap) = text.rstrip("l"), ("long", 64, wrap_long) if "l" in text else ("int", 32, wrap_int)
        base = 16 if digits.startswith("0x") else 8 if digits.startswith("0") else 10
        if len(digits) > 25 or (base == 8 and re.search("[89]", digits)) or int(digits, base) >> (bits - (base == 10)):
            raise not_supported(f"the number {token} as an {kind}")
        return Typed(Literal(wrap(int(digits, base)), INTEGER), kind)

    def on_string(self, token: str) -> Typed:
        return Typed(Literal(_unescaped(token[1:-1]), STRING), "String")

    def on_character(self, token: str) -> Typed:
        units = to_units(_unescaped(token[1:-1]))
        if len(units) != 1:
            raise not_supported("text in single quotes")
        return Typed(Literal(ord(units), INTEGER), "char")

    def on_cast(self, kind: str, operand: Any) -> Typed:
        value = self.of(operand)
        is_allowed = kind in NUMERIC and value.is_numeric
        if not value.is_primitive:
            is_allowed = is_allowed and NUMERIC.index(value.primitive_type) <= NUMERIC.index(kind)
        if not is_allowed and value.primitive_type != kind:
            raise not_supported(f"casting a {value.type} to {kind}")
        return Typed(value.converted(str(kind)), str(kind))

    def on_class_cast(self, group: Any, operand: Any) -> Typed:
        name, value = self.class_named(group.children[0]), self.of(operand)
        if name != BOXES.get(value.type, value.type):
            raise not_supported(f"casting a {value.type} to {name or 'that class'}")
        return Typed(value.value, str(name), value.may_be_null)

    def on_member(self, owner: Any, name: str) -> Typed:
        if constant := CONSTANTS.get(f"{self.class_named(owner)}.{name}"):
            return constant
        if name == "length" and not self.class_named(owner) and (array := self.of(owner)).type == "String[]":
            return Typed(list_length(array.present()), "int")
        raise not_supported(f"{_dotted(owner) or 'the member '}.{name}")

    def on_call(self, owner: Any, name: str, arguments: Any) -> Typed:
        static = self.class_named(owner)
        target = None if static else self.of(owner)
        method = f"{target.type}#{name}" if target else f"{static}.{name}"
        return self.methods.call(method, target, list(map(self.of, arguments.children)))

    def on_new(self, *parts: Any) -> Typed:
        *names, arguments = parts
        name = _CLASS_NAMES.get(".".join(names))
        if name is None:
            raise not_supported(f"the class {'.'.join(names)}")
        return self.methods.call(f"{name}.new", None, list(map(self.of, arguments.children)))

    def on_element(self, owner: Any, position: Any) -> Typed:
        array, index = self.of(owner), self.of(position)
        if array.type != "String[]" or index.primitive_type != "int":
            raise not_supported(f"indexing a {array.type} by a {index.type}")
        return Typed(java.piece_at(array.present(), index.present()), "String")

    def class_named(self, node: Any) -> str | None:
        """The class that a dotted name means, unless it begins with a field."""
        written = _dotted(node)
        if written is None or written.partition(".")[0] in self.fields:
            return None
        is_a_class = re.fullmatch(r"([a-z]\w*\.)+[A-Z]\w*[a-z]\w*", written) or written in _OTHER_CLASSES
        if is_a_class and written not in _CLASS_NAMES:
            raise not_supported(f"the class {written}")
        return _CLASS_NAMES.get(written)


def _dotted(node: Any) -> str | None:
    if node.data == "name":
        return str(node.children[0])
    owner = _dotted(node.children[0]) if node.data == "member" else None
    return owner and f"{owner}.{node.children[1]}"


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code, octal, letter = escape.groups()
        meant = chr(int(code, 16)) if code else chr(int(octal, 8)) if octal else _ESCAPED.get(letter)
        # Java reads \u before all else, so such a character may end the text or begin an escape.
        if meant is None or (code and meant in "\"'\\\r\n"):
            raise UnsupportedError(f"the escape {escape[0]} is not supported in a Java expression", "Java: escape")
        return meant

    return java.whole_characters(from_units(to_units(_ESCAPE.sub(character, text))))
