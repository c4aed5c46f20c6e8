"""Refuses the JVM's `-D` properties that would change a step's rows in a way that the Arrow engine does not follow."""

from kettle_bridge.documents.element import Element
from kettle_bridge.errors import Origin
from kettle_bridge.jdk.environment import Environment

_FORMAT_PROPERTIES = ("user.language.format", "user.country.format", "user.script")


def check_java_properties(origin: Origin, options: Element, has_effects: bool, environment: Environment) -> None:
    refused = [name for name in _FORMAT_PROPERTIES if environment.get(name)]
    if not (environment.get("java.locale.providers") or "COMPAT").upper().startswith(("COMPAT", "JRE")):
        refused.append("java.locale.providers")
    if refused:
        option = f"-D{refused[0]}={environment.get(refused[0])}"
        raise origin.unsupported(f"Java's option {option} is not supported. Leave it out, or run on PDI.", option)
    # Steps that read follow the default encoding; those that write know only UTF-8 as one.
    if has_effects and options.has("encoding") and not options.text("encoding") and not environment.is_utf8:
        raise origin.unsupported(
            "it names no encoding, and -Dfile.encoding is not UTF-8. Name the encoding in the step.", "-Dfile.encoding"
        )
