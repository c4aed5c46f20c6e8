import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from kettle_bridge.connectors.files.locations import locate
from kettle_bridge.connectors.files.staging import staged_files
from kettle_bridge.connectors.mail import DATE_MASK, Content, MailStyle, contact_lines, send_mail, zipped
from kettle_bridge.documents.element import to_int
from kettle_bridge.documents.secrets import decrypted
from kettle_bridge.jdk.date_format import DateFormat
from kettle_bridge.jdk.regex.pattern import compile_java
from kettle_bridge.plan.conversion import as_integer, as_string
from kettle_bridge.plan.functions.conversion import java_string
from kettle_bridge.plan.operators import Write
from kettle_bridge.plan.resources import Access, Resource
from kettle_bridge.plan.row_program import for_each_row
from kettle_bridge.plan.session import Session
from kettle_bridge.plan.stream import Stream
from kettle_bridge.steps.context import Step
from kettle_bridge.steps.registry import step_type
from kettle_bridge.steps.traits import Trait

# The options that name a field, by the option that switches them on.
_FIELDS = {
    None: "server port destination destinationCc destinationBCc replyToAddresses replyto replytoname subject "
    "contact_person contact_phone comment",
    "use_auth": "auth_user auth_password",
    "isFilenameDynamic": "dynamicFieldname dynamicWildcard",
    "zipFilenameDynamic": "dynamicZipFilename",
    "attachContentFromField": "attachContentField attachContentFileNameField",
}
_FLAGS = ("only_comment", "include_date", "include_subfolders", "zip_files", "attachContentFromField")


@dataclass(frozen=True)
class _Mailer:
    style: MailStyle
    tags: tuple[str, ...]  # of the arguments
    fixed: Mapping[str, str | None]  # the values of those that no field gives
    flags: frozenset[str]
    zips_past: int  # in bytes
    images: tuple[tuple[str, str], ...]
    date_format: DateFormat = field(repr=False)

    def start(self, session: Session) -> Callable[..., tuple[()]]:
        return partial(self.send, session)

    def send(self, session: Session, *values: str | None) -> tuple[()]:
        option = {**self.fixed, **dict(zip(self.tags, values, strict=True))}.get
        lines = [] if option("comment") is None else [option("comment") or "", ""]
        if "include_date" in self.flags:
            lines += [f"Message date: {self.date_format.format(time.time_ns() // 10**6)}", ""]
        if "only_comment" not in self.flags:
            lines += contact_lines(option("contact_person"), option("contact_phone"))
        content = Content("".join(f"{line}\n" for line in lines), self._attachments(session, option))
        images = [(content_id, locate(name)) for content_id, name in self.images]
        content.images = [(content_id, each.name, each.read_bytes()) for content_id, each in images if each.exists()]
        send_mail(self.style, option, decrypted(option("auth_password") or ""), content)
        return ()

    def _attachments(self, session: Session, option: Callable[[str], str | None]) -> list[tuple[str, bytes]]:
        if "attachContentFromField" in self.flags:
            return [(option("attachContentFileNameField") or "", (option("attachContentField") or "").encode())]
        name, wildcard, view = option("dynamicFieldname"), option("dynamicWildcard"), staged_files(session)
        pending, files = [locate(name)] if name else [], []
        while pending:
            place = pending.pop(0)
            is_named = place == locate(name or "")
            if view.facts(place).is_folder and (is_named or "include_subfolders" in self.flags):
                pending += view.children(place)
            elif view.facts(place).is_file and (
                is_named or not wildcard or compile_java(wildcard).fullmatch(place.name)
            ):
                files.append((place.name, view.readable(place).read_bytes()))
        if "zip_files" not in self.flags or not files:
            return files
        # As in PDI, files that together stay below the limit are left out.
        is_large = not self.zips_past or sum(len(data) for _, data in files) > self.zips_past
        return [(option("dynamicZipFilename") or "", zipped(files))] if is_large else []


def _resources(step: Step) -> list[Resource]:
    options = step.options
    found = [Resource(Access.CALL, "mail", options.text("destination") or "", from_field=True)]
    is_dynamic = options.flag("isFilenameDynamic")
    name = options.text("dynamicFieldname") if is_dynamic else step.resolve(options.text("sourcefilefoldername"))
    return found + ([Resource(Access.READ, "file", name, from_field=is_dynamic)] if name else [])


@step_type("Mail", "Mail", error_code="MAIL001", traits=Trait.HAS_EFFECTS | Trait.KEEPS_VALUES, resources=_resources)
def mail(step: Step) -> Stream:
    options, rows = step.options, step.input
    for tag, what in (("server", "server"), ("destination", "destination"), ("replyto", "sender's address")):
        if not options.text(tag):
            raise step.error(f"it names no field for the {what}. Choose one.")
    switched_on = [tags for switch, tags in _FIELDS.items() if switch is None or options.flag(switch)]
    fields = {tag: name for tag in " ".join(switched_on).split() if (name := options.text(tag))}
    fixed = {"dynamicFieldname": "sourcefilefoldername", "dynamicWildcard": "sourcewildcard"}
    fixed = {**({} if options.flag("isFilenameDynamic") else fixed), "dynamicZipFilename": "zip_name"}
    images = [
        (step.resolve(each.text("content_id")) or "", step.resolve(each.text("image_name")) or "")
        for each in options.all("embeddedimages/embeddedimage")
    ]
    mailer = _Mailer(
        MailStyle.read(options.text),
        tuple(fields),
        {tag: step.resolve(options.text(source)) for tag, source in fixed.items()},
        frozenset(filter(options.flag, _FLAGS)),
        max(0, to_int(step.resolve(options.text("zip_limit_size")), 0)) * 2**20,
        tuple(images),
        DateFormat(DATE_MASK, timezone=step.environment.timezone),
    )
    arguments = [
        java_string(as_integer(rows[name])) if tag == "port" else as_string(rows[decrypted(name)])
        for tag, name in fields.items()
    ]
    return for_each_row(rows, Write, mailer, arguments, (), _resources(step))[0]
