"""`kettle-pig`: the filter for Pig's `STREAM ... THROUGH`, and the Pig Latin that calls it."""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from kettle_bridge.plan.partitioning import Scope
from kettle_bridge.udfs.filters.cells import ANY_DECIMAL, ANY_INTEGER
from kettle_bridge.udfs.filters.command import run_filter_command
from kettle_bridge.udfs.filters.dialect import (
    NOT_IN_CASELESS_KEY,
    Call,
    Dialect,
    checked_name,
    command_line,
    distinct_names,
    nested_type,
    quotable,
)
from kettle_bridge.udfs.filters.filter import Filter
from kettle_bridge.udfs.filters.formats import LosslessPigFormat, PigFormat
from kettle_bridge.udfs.filters.shipping import ShippedFile
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP

_DATETIME = pa.timestamp("ms", "UTC")
_TYPES = {
    "chararray": pa.string(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "bigdecimal": ANY_DECIMAL,
    "biginteger": ANY_INTEGER,
    "boolean": pa.bool_(),
    "datetime": _DATETIME,
    "bytearray": pa.binary(),
}
_DECLARED_TYPES = {
    STRING: pa.string(),
    INTEGER: pa.int64(),
    NUMBER: pa.float64(),
    BIGNUMBER: ANY_DECIMAL,
    BOOLEAN: pa.bool_(),
    DATE: _DATETIME,
    TIMESTAMP: _DATETIME,
    BINARY: pa.binary(),
}
_KEYWORDS = (
    "all and arrange as asc assert bag bigdecimal biginteger boolean by bytearray cache case cat cd chararray cogroup "
    "copyfromlocal copytolocal cp cross cube datetime define dense desc describe distinct double dump else end eq exec "
    "explain false filter flatten float foreach full generate group gt gte help if illustrate import in inner input "
    "int into invoke is join kill left limit load long ls lt lte map mapreduce matches mkdir mv native neq not null "
    "onschema or order otherwise outer output parallel partition pwd quit rank register returns right rm rmf rollup "
    "run sample set ship split stderr stdin stdout store stream then through true tuple union using void when"
)
# Outermost last. These are Java regular expressions inside Pig's quotes.
_ENCODE = (("%", "%25"), (r"\\t", "%09"), (r"\\n", "%0A"), (r"\\r", "%0D"), (r"\\A\\z", "%e"))
_DECODE = (("%e", ""), ("%09", r"\t"), ("%0A", r"\n"), ("%0D", r"\r"), ("%25", "%"))


class Pig(Dialect):
    program = "kettle-pig"
    summary = "Run a Kettle transformation as the filter of Pig's STREAM ... THROUGH."
    schema_example = "id:long, name:chararray"
    field_pattern = re.compile(r"(?P<name>\w+(?:::\w+)*)\s*(?::\s*(?P<type>.+))?", re.DOTALL)
    types, declared_types, has_offsets = _TYPES, _DECLARED_TYPES, True
    unpacks_local_archives = False

    def __init__(self, arguments: argparse.Namespace) -> None:
        super().__init__(arguments)
        self.format = LosslessPigFormat() if arguments.lossless else PigFormat(arguments.empty_as_null)
        self.source, self.target = checked_name(arguments.source, "--from"), checked_name(arguments.target, "--into")

    @staticmethod
    def add_options(parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("--into", dest="target", default="result", metavar="NAME", help="what the script makes (default: result)")
        add("--empty-as-null", action="store_true", help="let empty text return as null, rather than stop")
        add(
            "--udf", metavar="FILE.py", help="write a streaming_python UDF with the output schema, and print its script"
        )

    def further_type(self, text: str) -> pa.DataType | None:
        if not text:
            return pa.string()  # What Pig loads without a type is nearly always text.
        return nested_type(text) if re.fullmatch(r"(?i)tuple|bag|map|(tuple|bag|map)? ?[({[].*", text) else None

    def returns_nested(self, text: str) -> bool:
        """Pig does not quote text inside a tuple, bag or map, so only other types are safe there."""
        kinds = re.sub(r"\w+ ?: ?(?=\w|[({])|\b(tuple|bag)(?= ?[({])", "", text.lower())
        safe = self.types.keys() - {"chararray", "bytearray"}
        return not re.search(r"\[|\( ?\)|\{ ?\}", kinds) and set(re.findall(r"\w+", kinds)) <= safe

    def script(self, call: Call) -> str:
        target, lossless = self.target, self.arguments.lossless
        # Without env, Pig would ship the program that it finds on this machine.
        command = command_line(["env", *call.command], "'")
        statements = _definition(f"{target}_filter", command, call.files)
        names, relation = _names(call.sent), self.source
        if call.partitioning.scope is not Scope.ROW:
            statements += self._grouping(call)
            names, relation = [f"${at + 1}" for at in range(len(names))], f"{target}_in_order"
        sent = [_encoded(*pair) for pair in zip(names, call.sent.types, strict=True)] if lossless else names
        statements.append(_foreach(f"{target}_sent", relation, sent))
        returned = dict(zip(_names(call.returned), call.returned.types, strict=True))
        as_text = [name for name, host in returned.items() if lossless and host in (pa.string(), pa.binary())]
        schema = self._schema({**returned, **dict.fromkeys(as_text, pa.string())})
        streamed = f"{target}_returned" if as_text else target
        statements.append(f"{streamed} = STREAM {target}_sent THROUGH {target}_filter AS ({schema});")
        if as_text:
            decoded = [f"{_replacing(name, _DECODE)} AS {name}" if name in as_text else name for name in returned]
            statements.append(_foreach(target, streamed, decoded))
        return "\n".join(statements)

    def build_udf(self, row_filter: Filter) -> str:
        """Writes the module that `--udf` names, and returns the script that calls it."""
        from kettle_bridge.udfs.pig_calls import check_callable, write_udf

        check_callable(row_filter)
        path, target = Path(self.arguments.udf).absolute(), self.target
        values = [
            f"'{quotable(row_filter.prepared.file)}'",
            *map(_argument, _names(row_filter.sent), row_filter.sent.types),
        ]
        module = _identifier(path.stem)  # Several such modules can then serve one script.
        call = f"{module}.RunKettleTrans({', '.join(values)})"
        names = _names(row_filter.returned)
        schema = self._schema(dict(zip(names, row_filter.returned.types, strict=True)))
        statements = [f"REGISTER '{quotable(path.as_posix())}' USING streaming_python AS {module};"]
        if not row_filter.prepared.partitioning.one_to_one:
            schema = f"rows:{{row:({schema})}}"
            statements += [
                _foreach(f"{target}_bags", self.source, [f"{call} AS rows"]),
                f"{target}_filled = FILTER {target}_bags BY rows IS NOT NULL;",
                _foreach(target, f"{target}_filled", [f"FLATTEN(rows) AS ({', '.join(names)})"]),
            ]
        elif len(names) > 1:
            schema = f"row:({schema})"
            statements.append(_foreach(target, self.source, [f"FLATTEN({call}) AS ({', '.join(names)})"]))
        else:
            statements.append(_foreach(target, self.source, [call]))
        write_udf(row_filter, path, schema)
        return "\n".join(
            ["SET pig.streaming.udf.python.command '" + quotable(self.arguments.python) + "';", *statements]
        )

    def _schema(self, columns: dict[str, pa.DataType]) -> str:
        return ", ".join(f"{name}:{self.type_name(host)}" for name, host in columns.items())

    def _grouping(self, call: Call) -> Iterator[str]:
        """RANK numbers the rows, so that those of one input split keep their order. Splits have none."""
        target, names = self.target, _names(call.sent)
        ordering = [term.split()[0] for term in self.order]
        keys = ", ".join(self.keys(call, names))
        yield _foreach(f"{target}_columns", self.source, [*dict.fromkeys([*names, *ordering])])
        order = ", ".join([*self.order, "$0"])
        yield f"{target}_ranked = RANK {target}_columns;"
        yield f"{target}_groups = GROUP {target}_ranked {f'BY ({keys})' if keys else 'ALL'};"
        yield (
            f"{target}_in_order = FOREACH {target}_groups "
            f"{{ {target}_sorted = ORDER {target}_ranked BY {order}; GENERATE FLATTEN({target}_sorted); }};"
        )

    def caseless_key(self, text: str) -> str:
        return f"LOWER(REPLACE({text}, '{NOT_IN_CASELESS_KEY}', ''))"

    def key(self, name: str, host: pa.DataType) -> str:
        """Equal wherever Kettle's values are, whatever their scale or offset, and for empty text and null."""
        if host == pa.string():
            return f"({name} IS NULL ? '' : (chararray){name})"
        if host == pa.binary():
            return f"({name} IS NULL ? 0L : SIZE({name}))"
        if host == _DATETIME:
            return f"ToMilliSeconds({name})"
        return f"({'double' if host == ANY_DECIMAL else self.type_name(host)}){name}"


def _definition(name: str, command: str, files: Sequence[ShippedFile]) -> list[str]:
    if not files[0].uri:
        paths = ", ".join(f"'{quotable(file.local.as_posix())}'" for file in files)
        return [f"DEFINE {name} `{command}` SHIP({paths});"]
    cached = ", ".join(f"'{quotable(file.source)}#{file.name}'" for file in files)
    if files[0].is_archive:  # CACHE would not unpack it.
        return [f"SET mapreduce.job.cache.archives {cached};", f"DEFINE {name} `{command}`;"]
    return [f"DEFINE {name} `{command}` CACHE({cached});"]


def _names(schema: pa.Schema) -> list[str]:
    return distinct_names(map(_identifier, schema.names))


def _identifier(name: str) -> str:
    if re.fullmatch(r"[A-Za-z]\w*(::[A-Za-z]\w*)+", name, re.ASCII):
        return name
    plain = re.sub(r"\W", "_", name, flags=re.ASCII)
    plain = plain if plain[:1].isalpha() else f"f{plain}"
    return f"{plain}_" if plain.lower() in _KEYWORDS.split() else plain


def _foreach(target: str, source: str, expressions: Sequence[str]) -> str:
    line = f"{target} = FOREACH {source} GENERATE {', '.join(expressions)};"
    return (
        line if len(line) <= 120 else f"{target} = FOREACH {source} GENERATE\n    " + ",\n    ".join(expressions) + ";"
    )


def _encoded(name: str, host: pa.DataType) -> str:
    if host == pa.binary():
        return f"SIZE({name}), {name}"
    return _replacing(name, _ENCODE) if host == pa.string() else name


def _replacing(expression: str, replacements: Sequence[tuple[str, str]]) -> str:
    for old, new in replacements:
        expression = f"REPLACE({expression}, '{old}', '{new}')"
    return expression


def _argument(name: str, host: pa.DataType) -> str:
    """Pig's controller would make a float of a bigdecimal, and may drop a datetime's offset."""
    if host == _DATETIME:
        return f"ToMilliSeconds({name})"
    return f"(chararray){name}" if host == ANY_DECIMAL else name


def main(argv: Sequence[str] | None = None) -> int:
    return run_filter_command(Pig, argv)


if __name__ == "__main__":
    sys.exit(main())
