"""A field's value as Java's `toString` writes it."""

from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.plan.expressions import Expression, Unavailable
from kettle_bridge.plan.functions import conversion, regex, text
from kettle_bridge.plan.stream import Field
from kettle_bridge.values.fields import FieldHolder
from kettle_bridge.values.types import BIGNUMBER, BOOLEAN, DATE, INTEGER, NUMBER, STRING, TIMESTAMP


def java_text_of(field: Field) -> Expression:
    """Java's `toString` of the value, which knows nothing of masks or trimming."""
    if field.type in (INTEGER, NUMBER):
        return conversion.java_string(field.value)
    if field.type is BIGNUMBER:
        return text.bignumber_text(field.value)
    if field.type is BOOLEAN:
        return conversion.format_boolean(field.value, true="true", false="false")
    if field.type is DATE and field.holder.from_database:
        full = conversion.format_date(field.value, format=_java_format(field.holder, "yyyy-MM-dd HH:mm:ss.SSS"))
        return regex.replace_matches(full, pattern=r"(\.\d+?)0+$", replacement="$1")
    if field.type is DATE:
        return conversion.format_date(field.value, format=_java_format(field.holder, "EEE MMM dd HH:mm:ss zzz y"))
    if field.type is TIMESTAMP:
        full = conversion.format_timestamp(
            field.value, format=_java_format(field.holder, "yyyy-MM-dd HH:mm:ss." + "S" * 9)
        )
        return regex.replace_matches(full, pattern=r"(\.\d+?)0+$", replacement="$1")
    if field.type is STRING:
        return field.value
    return Unavailable(f"Kettle writes the Binary field '{field.name}' as its address in memory", STRING)


def _java_format(holder: FieldHolder, mask: str) -> DateFormat:
    format = DateFormat(mask, "en_US", holder.environment.timezone, False)
    format.check_supported()
    return format
