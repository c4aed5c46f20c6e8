"""The Mail entry and step, on a loopback SMTP server."""

import email
import email.policy
import re
import socketserver
import threading

import pytest

from kettle_bridge import KettleBridgeError, execute
from tests.support.jobs import call, check_job, entry, in_turn, line_of, table, verdicts
from tests.support.ktr import step
from tests.support.sinks import grid


class _Session(socketserver.StreamRequestHandler):
    def handle(self):
        envelope = []
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            verb, reply = line[:4].upper(), b"250 ok"
            if verb in (b"MAIL", b"RCPT"):
                envelope.append(re.search(rb"<(.*)>", line)[1].decode())
                reply = b"550 unknown" if b"nobody@" in line else reply
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                self.server.mails.append((envelope, b"".join(iter(self.rfile.readline, b".\r\n"))))
            self.wfile.write(b"221 bye\r\n" if verb == b"QUIT" else reply + b"\r\n")


@pytest.fixture
def server():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Session) as server:
        server.mails, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def received(server):
    def described(envelope, data):
        message = email.message_from_bytes(data, policy=email.policy.default)
        text, *files = (part for part in message.walk() if not part.is_multipart())
        headers = [str(message[name]) for name in ("From", "To", "Cc", "Bcc", "Subject", "X-Priority")]
        body = text.get_content().replace("\r\n", "\n").partition("Path to this job entry")[0].rstrip()
        return [
            envelope,
            headers,
            text.get_content_type(),
            body,
            [[each.get_filename(), each.get_payload(decode=True).decode()] for each in files],
        ]

    return [described(*each) for each in server.mails]


def check_mail(oracle, server, job, files):
    def set_up(_):
        server.mails.clear()
        return {"PORT": server.server_address[1]}

    return check_job(oracle, job, files, set_up=set_up, observe=lambda _: received(server))


def mail(**options):
    usual = {"server": "127.0.0.1", "port": "${PORT}", "destination": "a@example.org b@example.org", "subject": "Día"}
    return entry("MAIL", **usual | {"replyto": "etl@example.org", "replytoname": "ETL", "comment": "Done é"} | options)


def test_the_entry(oracle, server):
    job = in_turn(
        entry("ADD_RESULT_FILENAMES", fields=table({"name": "${DIR}/a.txt"})),
        mail(destinationCc="c@example.org", destinationBCc="d@example.org", contact_person="Operations"),
        mail(only_comment=True, use_HTML=True, encoding="UTF-8", include_files=True, filetypes={"filetype": "GENERAL"}),
        mail(only_comment=True, use_Priority=True, priority="low", importance="low", sensitivity="normal"),
        mail(destination="a@example.org nobody@example.org"),
        mail(replyto=None),
    )
    assert verdicts(check_mail(oracle, server, job, {"a.txt": "attached"})) == [True] * 4 + [False] * 2


def test_the_step(oracle, server):
    rows = grid([["a@example.org", "One"], ["b@example.org", None]], to="String", text="String")
    fixed = {"host": "127.0.0.1", "port": "${PORT}", "sender": "etl@example.org"}
    adding = step(
        "GetVariable", fields=table(*({"name": k, "variable": v, "type": "String"} for k, v in fixed.items()))
    )
    fields = {
        "server": "host",
        "port": "port",
        "replyto": "sender",
        "destination": "to",
        "subject": "text",
        "comment": "to",
    }
    sending = step("Mail", **fields, sourcefilefoldername="${DIR}/in", sourcewildcard="a.*")
    files = {"mail.ktr": line_of(rows, adding, sending), "in/a.txt": "attached", "in/b.txt": "not"}
    assert len(check_mail(oracle, server, in_turn(call("mail.ktr")), files)["left"]) == 2


def test_a_variable_cannot_add_a_header_or_a_recipient(tmp_path, server):
    variables = {"PORT": server.server_address[1], "X": "x\r\nBcc: spy@example.org"}
    job = in_turn(mail(subject="${X}"), mail(destination="a@example.org${X}")).write(tmp_path / "x.kjb")
    with pytest.raises(KettleBridgeError, match="not a mail address"):
        execute(job, variables=variables, engine="arrow")
    ((envelope, headers, *_),) = received(server)
    assert "spy@example.org" not in envelope
    assert headers[3] == "None"
