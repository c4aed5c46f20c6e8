"""`kettle-hive`: the filter for `TRANSFORM ... USING` in Hive and Spark SQL, and the query that calls it."""

import argparse
import re
import sys
from collections.abc import Sequence

import pyarrow as pa

from kettle_bridge.errors import KettleBridgeError, UnsupportedError
from kettle_bridge.plan.partitioning import Scope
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
from kettle_bridge.udfs.filters.formats import HiveFormat, LosslessHiveFormat, LosslessSparkFormat, SparkFormat
from kettle_bridge.values.types import BIGNUMBER, BINARY, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP

_MOST_DIGITS = 38
_WALL_CLOCK, _INSTANT = pa.timestamp("us"), pa.timestamp("us", "UTC")
_TYPES = {
    "string": pa.string(),
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "decimal": pa.decimal128(10, 0),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "timestamp": _WALL_CLOCK,
    "binary": pa.binary(),
}
_SYNONYMS = {
    "byte": "tinyint",
    "short": "smallint",
    "integer": "int",
    "long": "bigint",
    "real": "float",
    "double precision": "double",
    "numeric": "decimal",
}
_SERDE = (
    "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe' WITH SERDEPROPERTIES\n"
    r"    ('field.delim'='\t', 'escape.delim'='\\', 'serialization.escape.crlf'='true')"
)
_DELIMITED = r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'"
# Hive 3 and 4 drop a subquery's SORT BY unless told not to. Hive 2 keeps it, and rejects the setting as unknown.
_KEEP_ORDER = (
    "SET hive.conf.validation=false;",
    "SET hive.remove.orderby.in.subquery=false;",
    "SET hive.conf.validation=true;",
)


class Hive(Dialect):
    program = "kettle-hive"
    summary = "Run a Kettle transformation as the filter of TRANSFORM ... USING, in Hive or Spark SQL."
    schema_example = "id bigint, name string"
    field_pattern = re.compile(r"(?P<name>`[^`]+`|\w+)(?:\s*:\s*|\s+)(?P<type>.+)", re.DOTALL)
    unpacks_local_archives = True

    def __init__(self, arguments: argparse.Namespace) -> None:
        super().__init__(arguments)
        self.spark = self.has_offsets = arguments.spark
        formats = (SparkFormat, LosslessSparkFormat) if self.spark else (HiveFormat, LosslessHiveFormat)
        self.format = formats[arguments.lossless]()
        self.types = (_TYPES | {"timestamp": _INSTANT, "timestamp_ntz": _WALL_CLOCK}) if self.spark else _TYPES
        self.declared_types = {
            STRING: pa.string(),
            INTEGER: pa.int64(),
            NUMBER: pa.float64(),
            BIGNUMBER: pa.decimal128(_MOST_DIGITS, 18),
            BOOLEAN: pa.bool_(),
            DATE: pa.timestamp("ms", self.types["timestamp"].tz),
            TIMESTAMP: self.types["timestamp"],
            BINARY: pa.binary(),
        }

    @staticmethod
    def add_options(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--spark", action="store_true", help="for Spark SQL, with or without Hive support")

    def further_type(self, text: str) -> pa.DataType | None:
        lowered = text.lower()
        if lowered in _SYNONYMS:
            return self.types[_SYNONYMS[lowered]]
        if re.fullmatch(r"(var)?char ?\( ?\d+ ?\)", lowered):
            return pa.string()
        if sized := re.fullmatch(r"(?:decimal|numeric|dec) ?\( ?(\d\d?) ?(?:, ?(\d\d?) ?)?\)", lowered):
            precision, scale = int(sized[1]), int(sized[2] or 0)
            return pa.decimal128(precision, scale) if max(1, scale) <= precision <= _MOST_DIGITS else None
        return nested_type(text) if re.fullmatch(r"(array|map|struct|uniontype) ?<[\w`<>(),: ]+>", lowered) else None

    def returns_nested(self, text: str) -> bool:
        return isinstance(self.format, LosslessHiveFormat)

    def returned_type(self, column: pa.Field) -> pa.DataType:
        if not pa.types.is_decimal(column.type):
            return super().returned_type(column)
        if column.type.precision > _MOST_DIGITS:
            raise UnsupportedError(
                f"field '{column.name}' is a {column.type}, but {self.format.host}'s decimals have {_MOST_DIGITS} "
                "digits at most. Pass a narrower --bignumber, or --bignumber text."
            )
        return column.type

    def type_name(self, host: pa.DataType) -> str:
        if pa.types.is_decimal(host):
            return f"decimal({host.precision},{host.scale})"
        return super().type_name(pa.timestamp("us", host.tz) if pa.types.is_timestamp(host) else host)

    def script(self, call: Call) -> str:
        statements = [
            f"ADD {'ARCHIVE' if file.is_archive else 'FILE'} {self._path(file.source)};" for file in call.files
        ]
        source = checked_name(self.arguments.source, "--from")
        if call.partitioning.scope is not Scope.ROW:
            source = self._grouped(call, source)
            if self.order and not self.spark:
                statements += _KEEP_ORDER
        returned = dict(zip(_names(call.returned), call.returned.types, strict=True))
        decoded = [self._decoded(name, host) for name, host in returned.items()]
        schema = ", ".join(
            f"{name} {'string' if name != expression else self.type_name(host)}"
            for (name, host), expression in zip(returned.items(), decoded, strict=True)
        )
        row_format = [_DELIMITED] if self.spark else [_SERDE] if self.arguments.lossless else []
        clauses = [
            f"SELECT TRANSFORM ({', '.join(map(self._encoded, _names(call.sent), call.sent.types))})",
            *row_format,
            "USING '" + command_line(call.command, '"') + "'",
            f"AS ({schema})",
            *row_format,
        ]
        query = "\n  ".join(clauses) + f"\nFROM {source}"
        if decoded != list(returned):
            query = "SELECT\n  " + ",\n  ".join(decoded) + f"\nFROM (\n{query}\n) returned"
        return "\n".join([*statements, f"{query};"])

    def _path(self, path: str) -> str:
        if self.spark:
            return f"'{quotable(path)}'"
        if " " in quotable(path):
            raise KettleBridgeError(
                f"Hive's ADD FILE cannot take the space in {path!r}. Pass --build with a plain path."
            )
        return path

    def _grouped(self, call: Call, source: str) -> str:
        """Only in a subquery does CLUSTER BY arrange the rows on their way into the filter."""
        names = _names(call.sent)
        keys = self.keys(call, names) or ["0"]
        aliases = ", ".join(f"kettle_key_{at}" for at in range(len(keys)))
        arranged = f"CLUSTER BY {aliases}"
        if self.order:
            arranged = f"DISTRIBUTE BY {aliases} SORT BY {', '.join([aliases, *self.order])}"
        selected = ", ".join(f"{key} AS kettle_key_{at}" for at, key in enumerate(keys))
        return f"(SELECT *, {selected} FROM {source} {arranged}) grouped"

    def caseless_key(self, text: str) -> str:
        return f"lower(regexp_replace({text}, '{NOT_IN_CASELESS_KEY}', ''))"

    def key(self, name: str, host: pa.DataType) -> str:
        """To Kettle, empty text and null are one key."""
        if pa.types.is_decimal(host):
            return f"CAST({name} AS double)"
        typed = f"CAST({name} AS {self.type_name(host)})"
        return f"COALESCE({typed}, '')" if host == pa.string() else typed

    def _encoded(self, name: str, host: pa.DataType) -> str:
        if self.spark and host == pa.binary():
            return f"translate(base64({name}), concat(char(13), char(10)), '')"
        if getattr(host, "tz", None):  # Without its offset, a time in the repeated autumn hour is ambiguous.
            return f"date_format({name}, 'yyyy-MM-dd HH:mm:ss.SSSSSSxxxxx')"
        for character, escape in self._escapes(host):
            name = f"replace({name}, char({ord(character)}), '{escape.decode()}')"
        return name

    def _decoded(self, name: str, host: pa.DataType) -> str:
        expression = f"unbase64({name})" if self.spark and host == pa.binary() else name
        for character, escape in reversed(self._escapes(host)):
            expression = f"replace({expression}, '{escape.decode()}', char({ord(character)}))"
        return name if expression == name else f"{expression} AS {name}"

    def _escapes(self, host: pa.DataType) -> Sequence[tuple[bytes, bytes]]:
        return self.format.ESCAPES if isinstance(self.format, LosslessSparkFormat) and host == pa.string() else ()


def _names(schema: pa.Schema) -> list[str]:
    return [f"`{name}`" for name in distinct_names(re.sub(r"[^\w ]|^$", "_", name) for name in schema.names)]


def main(argv: Sequence[str] | None = None) -> int:
    return run_filter_command(Hive, argv)


if __name__ == "__main__":
    sys.exit(main())
