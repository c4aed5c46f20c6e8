"""Mail Validator."""

from kettle_bridge.plan.conversion import as_string
from kettle_bridge.plan.expressions import Case, Expression, Literal, Unavailable, when
from kettle_bridge.plan.functions.conversion import is_empty
from kettle_bridge.plan.functions.logic import coalesce
from kettle_bridge.plan.functions.mail_addresses import is_mail_address
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.common.text_fields import NULL_TEXT, constant, joined
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait
from kettle_bridge.values.types import BOOLEAN, STRING


@step_type(
    "MailValidator",
    "Mail Validator",
    error_code="MailValidator001",
    limits="Asking mail servers. The errors field in a language other than English.",
    traits=Trait.LOOKUP,
)
def mail_validator(step: Step) -> Stream:
    options = step.options
    if options.flag("smtpCheck") or options.flag("isdynamicDefaultSMTP"):
        raise step.unsupported("asking mail servers about an address is not supported", "SMTP check")
    rows, address = step.input.compute(as_string(step.input[options.text("emailfield")]))
    name = step.resolve(options.text("resultfieldname"))
    rows, is_valid = rows.compute(coalesce(is_mail_address(address), Literal(False, BOOLEAN)), blame=name)
    if options.flag("ResultAsString"):
        texts = [step.resolve(options.text(tag)) for tag in ("emailValideMsg", "emailNotValideMsg")]
        if None in texts:
            raise step.error("it lacks the text for a valid or an invalid address. Give both.")
        rows = rows.append(step.new_field(name, STRING, length=100), when(is_valid, *map(constant, texts)))
    else:
        rows = rows.append(step.new_field(name, BOOLEAN), is_valid)
    if name := step.resolve(options.text("errorsFieldName")):
        reasons = (is_valid, NULL_TEXT), (is_empty(address), constant("Email address is empty!"))
        message: Expression = Case(reasons, joined("Malformed address ", address, "!"))
        if not step.environment.locale.startswith("en"):
            message = Unavailable("Kettle translates these messages", STRING)
        rows = rows.append(step.new_field(name, STRING, length=100), message)
    return rows
