"""Calculations on text. Most take Java's own text for a value of another type, whatever its mask."""

from collections.abc import Callable

from kettle_bridge.jdk.strings import case_language
from kettle_bridge.languages.java_text import java_text_of
from kettle_bridge.plan.conversion import as_binary, as_string, is_missing
from kettle_bridge.plan.expressions import Expression, Function, Literal, when
from kettle_bridge.plan.functions import markup, similarity, text
from kettle_bridge.plan.functions.arithmetic import subtract
from kettle_bridge.plan.functions.conversion import empty_to_null
from kettle_bridge.plan.functions.logic import coalesce
from kettle_bridge.steps.common.text_fields import NULL_TEXT, constant, joined, required
from kettle_bridge.steps.transform.calculations.operands import Calculation, Operands
from kettle_bridge.steps.transform.calculations.variables import Variables, substitute_variables
from kettle_bridge.values.types import BINARY, BOOLEAN, INTEGER, NUMBER, STRING, KettleType

_ZERO = Literal(0, INTEGER)


def _of_a(make: Callable[..., Expression], returns: KettleType = STRING, **options: object) -> Calculation:
    return Calculation(lambda x: make(java_text_of(x.a), **options), returns)


def _of_a_and_b(make: Callable[..., Expression], returns: KettleType, **options: object) -> Calculation:
    return Calculation(lambda x: make(java_text_of(x.a), java_text_of(x.b), **options), returns)


def _changing_case(function: Function) -> Calculation:
    return Calculation(lambda x: function(java_text_of(x.a), language=case_language(x.step.environment.locale)), STRING)


def _unless_missing(function: Function, **options: object) -> Calculation:
    return Calculation(lambda x: when(is_missing(x.a), NULL_TEXT, function(as_string(x.a), **options)), STRING)


def _is_well_formed(given: Operands) -> Expression:
    if given.a.type not in (STRING, BINARY):
        return Literal(False, BOOLEAN)
    return markup.is_well_formed_xml(as_binary(given.a))


def _substituted(given: Operands) -> Expression:
    value = required(java_text_of(given.a), given.a.name)
    if isinstance(value, Literal):
        return constant(given.step.resolve(value.value))
    return substitute_variables(value, variables=Variables(given.step.settings.variables))


CALCULATIONS = {
    "CONSTANT": Calculation(lambda x: x.a.value, STRING),
    "UPPER_CASE": _changing_case(text.upper),
    "LOWER_CASE": _changing_case(text.lower),
    "INIT_CAP": _changing_case(text.init_cap),
    "STRING_LEN": _of_a(lambda a: coalesce(text.length(a), _ZERO), INTEGER),
    "REMOVE_CR": _of_a(text.replace, old="\r", new=""),
    "REMOVE_LF": _of_a(text.replace, old="\n", new=""),
    "REMOVE_CRLF": _of_a(lambda a: text.replace(text.replace(a, old="\r", new=""), old="\n", new="")),
    "REMOVE_TAB": _of_a(text.replace, old="\t", new=""),
    "GET_ONLY_DIGITS": _of_a(lambda a: text.digits_only(empty_to_null(a))),
    "REMOVE_DIGITS": _of_a(lambda a: text.remove_digits(empty_to_null(a))),
    "MASK_XML": _of_a(markup.escape, language="xml"),
    "UNESCAPE_XML": _of_a(markup.unescape, language="xml"),
    "ESCAPE_HTML": _of_a(markup.escape, language="html"),
    "UNESCAPE_HTML": _of_a(markup.unescape, language="html"),
    "ESCAPE_SQL": _of_a(text.replace, old="'", new="''"),
    "USE_CDATA": _of_a(lambda a: joined("<![CDATA[", a, "]]>")),
    "CHECK_XML_WELL_FORMED": Calculation(_is_well_formed, BOOLEAN),
    "SUBSTITUTE_VARIABLE": Calculation(_substituted, STRING),
    "BYTE_TO_HEX_ENCODE": Calculation(lambda x: text.to_hex(as_string(x.a), digits=2), STRING),
    "CHAR_TO_HEX_ENCODE": _unless_missing(text.to_hex, digits=4),
    "HEX_TO_BYTE_DECODE": _unless_missing(text.from_hex, digits=2),
    "HEX_TO_CHAR_DECODE": _unless_missing(text.from_hex, digits=4),
    "LEVENSHTEIN_DISTANCE": _of_a_and_b(similarity.edit_distance, INTEGER),
    "DAMERAU_LEVENSHTEIN": _of_a_and_b(similarity.edit_distance, INTEGER, swaps=True),
    "NEEDLEMAN_WUNSH": _of_a_and_b(
        lambda a, b: subtract(_ZERO, similarity.edit_distance(a, b, ignore_case=True)), INTEGER
    ),
    "JARO": _of_a_and_b(similarity.jaro, NUMBER),
    "JARO_WINKLER": _of_a_and_b(similarity.jaro, NUMBER, winkler=True),
    "SOUNDEX": _of_a(similarity.soundex),
    "REFINED_SOUNDEX": _of_a(similarity.soundex, refined=True),
    "METAPHONE": _of_a(similarity.metaphone),
    "DOUBLE_METAPHONE": _of_a(similarity.metaphone, double=True),
}
