"""Builds and sends the mail of the Mail entry and the Mail step."""

import io
import zipfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kettle_bridge.errors import RowError
from kettle_bridge.errors.masking import note_secrets, shown

if TYPE_CHECKING:
    from email.headerregistry import Address
    from email.message import EmailMessage

TIMEOUT_SECONDS = 120
DATE_MASK = "yyyy/MM/dd HH:mm:ss.SSS"

# From the tag of an option to its value, which a step takes from a field.
Options = Callable[[str], str | None]


@dataclass(frozen=True)
class MailStyle:
    """The options that neither a variable nor a field can give."""

    logs_in: bool
    security: str | None  # TLS or SSL
    html_charset: str | None  # None for plain text
    headers: Mapping[str, str]

    @classmethod
    def read(cls, option: Options) -> "MailStyle":
        def is_set(tag: str) -> bool:
            return (option(tag) or "").upper() == "Y"

        priority = {"low": "3", "normal": "2"}.get(option("priority") or "", "1")
        headers = {"X-Priority": priority, "Importance": option("importance"), "Sensitivity": option("sensitivity")}
        return cls(
            is_set("use_auth"),
            ("TLS" if option("secureconnectiontype") == "TLS" else "SSL") if is_set("use_secure_auth") else None,
            (option("encoding") or "ISO-8859-1") if is_set("use_HTML") else None,
            {name: value for name, value in headers.items() if value and is_set("use_Priority")},
        )


@dataclass
class Content:
    text: str
    attachments: list[tuple[str, bytes]] = field(default_factory=list)  # with their names
    images: list[tuple[str, str, bytes]] = field(default_factory=list)  # with their content ids and names


def contact_lines(person: str | None, phone: str | None) -> list[str]:
    if not person and not phone:
        return []
    return [
        "Contact information :",
        "-" * 21,
        f"Person to contact : {person or 'null'}",
        f"Telephone number  : {phone or 'null'}",
        "",
    ]


def zipped(files: Sequence[tuple[str, bytes]]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files:
            archive.writestr(name, data)
    return buffer.getvalue()


def send_mail(style: MailStyle, option: Options, password: str, content: Content) -> None:
    """Raises `RowError`. As in PDI, nobody gets it if the server rejects one recipient."""
    import smtplib
    import ssl

    server, port = option("server"), (option("port") or "").strip() or "0"
    if not server or not port.isdigit() or int(port) > 65535:
        raise RowError("it has no mail server, or its port is not a number. Correct them.")
    recipients = [
        each for tag in ("destination", "destinationCc", "destinationBCc") for each in _addresses(option(tag))
    ]
    if not option("replyto") or not option("destination"):
        raise RowError("it needs a sender's address and a destination. Enter them.")
    message = _message(style, option, content)
    note_secrets([password])
    try:
        trust = ssl.create_default_context() if style.security else None
        if style.security == "SSL":
            client: smtplib.SMTP = smtplib.SMTP_SSL(server, int(port), timeout=TIMEOUT_SECONDS, context=trust)
        else:
            client = smtplib.SMTP(server, int(port), timeout=TIMEOUT_SECONDS)
        with client:
            client.ehlo_or_helo_if_needed()
            if style.security == "TLS" and (client.has_extn("starttls") or style.logs_in):
                client.starttls(context=trust)
                client.ehlo()
            if style.logs_in and client.has_extn("auth"):
                client.login(option("auth_user") or "", password)
            _expect(client.mail(_addresses(option("replyto"))[0].addr_spec), "the sender")
            for recipient in recipients:
                _expect(client.rcpt(recipient.addr_spec), recipient.addr_spec)
            _expect(client.data(message.as_bytes()), "the mail")
    except (OSError, UnicodeError) as error:
        raise RowError(f"cannot send mail through {server}: {error}") from None


def _expect(reply: tuple[int, bytes], subject: str) -> None:
    if reply[0] not in (250, 251):
        raise OSError(f"it rejects {subject}: {reply[0]} {reply[1].decode(errors='replace')}")


def _addresses(listing: str | None) -> list["Address"]:
    from email.errors import MessageError
    from email.headerregistry import Address

    addresses = []
    for text in (listing or "").split(" "):
        user, _, domain = text.strip("<>").partition("@")
        if text and (not user or any(each in text for each in ",;\r\n")):
            raise RowError(f"{shown(text)} is not a mail address. Put spaces between addresses.")
        try:
            addresses += [Address(username=user, domain=domain)] if text else []
        except (MessageError, ValueError):
            raise RowError(f"{shown(text)} is not a mail address.") from None
    return addresses


def _message(style: MailStyle, option: Options, content: Content) -> "EmailMessage":
    import mimetypes
    from email import policy, utils
    from email.headerregistry import Address
    from email.message import EmailMessage

    def one_line(text: str | None) -> str:
        return " ".join((text or "").splitlines())

    def type_of(name: str) -> list[str]:
        return (mimetypes.guess_type(name)[0] or "application/octet-stream").split("/")

    message, sender = EmailMessage(policy.SMTP), _addresses(option("replyto"))[0]
    headers = {
        "From": Address(one_line(option("replytoname")), sender.username, sender.domain),
        "Reply-To": _addresses(option("replyToAddresses")),
        "To": _addresses(option("destination")),
        "Cc": _addresses(option("destinationCc")),
        "Subject": one_line(option("subject")),
        "Date": utils.formatdate(localtime=True),
        "Message-ID": utils.make_msgid(domain=sender.domain or "localhost"),
        **style.headers,
    }
    for name, value in headers.items():
        if value:
            message[name] = value
    charset = style.html_charset or "utf-8"
    try:
        text = content.text.encode(charset, "replace").decode(charset)
    except LookupError:
        raise RowError(f"there is no encoding '{charset}'.") from None
    message.set_content(text, "html" if style.html_charset else "plain", charset, cte="quoted-printable")
    for content_id, name, data in content.images:
        message.add_related(data, *type_of(name), cid=f"<{one_line(content_id)}>")
    for name, data in content.attachments:
        message.add_attachment(data, *type_of(name), filename=one_line(name))
    return message
