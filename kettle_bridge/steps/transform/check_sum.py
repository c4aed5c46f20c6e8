from kettle_bridge.languages.java_text import java_text_of
from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Expression, when
from kettle_bridge.plan.functions import digests
from kettle_bridge.plan.functions.choice import refuse
from kettle_bridge.plan.functions.logic import any_of, coalesce, is_null
from kettle_bridge.plan.stream import Field, Stream
from kettle_bridge.steps.common.text_fields import constant, required
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BINARY, STRING, KettleType

_ALGORITHMS = {"CRC32": "crc32", "ADLER32": "adler32", "MD5": "md5", "SHA-1": "sha1", "SHA-256": "sha256"}


@step_type(
    "CheckSum",
    "Checksum",
    error_code="CheckSum001",
    limits="With an error hop, a null after the first field, once it happens: Kettle then spoils the next checksum.",
    traits=Trait.ROW_BY_ROW,
)
def checksum(step: Step) -> Stream:
    if not step.environment.is_utf8:
        raise step.unsupported("a checksum is not supported if -Dfile.encoding is not UTF-8", "-Dfile.encoding")
    options, stream = step.options, step.input
    algorithm = _ALGORITHMS.get(options.text("checksumtype") or "")
    if algorithm is None:
        raise step.error(f"there is no checksum '{options.text('checksumtype')}'. Use one of {', '.join(_ALGORITHMS)}.")
    is_compatible = (options.text("compatibilityMode") or "y").lower() in ("y", "true")
    if is_compatible and algorithm == "sha256":
        raise step.error("SHA-256 has no compatibility mode. Switch that off.")
    fields = [stream[name] for name in [line.text("name") for line in options.all("fields/field")] or stream.names]
    parts, separator = _parts(step, fields), options.text("fieldSeparatorString") or ""
    form = (options.text("resultType") or "").lower()
    if algorithm in ("crc32", "adler32"):
        value = digests.checksum(*parts, algorithm=algorithm, separator=separator)
    else:
        value = digests.digest(*parts, algorithm=algorithm, separator=separator)
        if form == "hexadecimal":
            value = (digests.old_hexadecimal if is_compatible else digests.hexadecimal)(value)
        elif form != "binary":
            value = digests.decimal_bytes(value)
    name = options.text("resultfieldName")
    assert isinstance(value.type, KettleType)
    return stream.append(step.new_field(step.resolve(name), value.type), value, blame=name)


def _parts(step: Step, fields: list[Field]) -> list[Expression]:
    default = step.environment.get("KETTLE_DEFAULT_CHECKSUM_EVALUATION_METHOD")
    method = (step.options.text("evaluationMethod") or default or "").upper()
    if method in ("PENTAHO_STRINGS", "NATIVE_STRINGS"):
        texts = map(as_string if method == "PENTAHO_STRINGS" else _native_text, fields)
        return [coalesce(text, constant("null")) for text in texts]
    parts = [field.value if field.type is BINARY else required(_native_text(field), field.name) for field in fields]
    later_nulls = [is_null(field.value) for field in fields[1:] if field.type is not BINARY]
    if step.has_error_hop and later_nulls:
        reason = (
            "after a null that is not in the first field, Kettle adds part of the rejected row to the next checksum"
        )
        refusal = refuse(reason=reason, returns=parts[0].type)
        spoils = when(is_null(fields[0].value), parts[0], refusal) if fields[0].type is not BINARY else refusal
        parts[0] = when(any_of(*later_nulls), spoils, parts[0])
    return parts


def _native_text(field: Field) -> Expression:
    return as_string(field) if field.type is STRING else java_text_of(field)
