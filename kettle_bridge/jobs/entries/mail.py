from collections.abc import Iterator

from kettle_bridge.connectors.mail import DATE_MASK, Content, MailStyle, contact_lines, send_mail, zipped
from kettle_bridge.documents.secrets import decrypted
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.plan.resources import Access, Resource


def _resources(entry: Entry) -> Iterator[Resource]:
    yield Resource(Access.CALL, "mail", f"{entry.text('destination')} through {entry.text('server')}")


@entry_type("MAIL", "Mail", resources=_resources, limits="The path to the entry lists only its own job's entries.")
def mail(entry: Entry) -> None:
    content = Content(_text(entry), _attachments(entry))
    for each in entry.options.all("embeddedimages/embeddedimage"):
        content_id = entry.resolve(each.text("content_id")) or ""
        if (
            f"cid:{content_id}" in content.text
            and (image := entry.location(entry.resolve(each.text("image_name")))).exists()
        ):
            content.images.append((content_id, image.name, image.read_bytes()))
    saved = decrypted(entry.options.text("auth_password") or "", entry.variables)
    password = decrypted(entry.resolve(saved), entry.variables)
    send_mail(MailStyle.read(entry.options.text), entry.text, password, content)
    entry.succeed()


def _text(entry: Entry) -> str:
    options, job = entry.options, entry.job
    is_html, is_full = options.flag("use_HTML"), not options.flag("only_comment")
    lines = []
    if is_full:
        names = (job.document.name, job.document.directory or "/", entry.name)
        labels = ("JobName   ", "Directory ", "JobEntry  ")
        lines += ["Job:", "-----", *(f"{label} : {name}" for label, name in zip(labels, names, strict=True)), ""]
    if options.flag("include_date"):
        lines += ["", f"Message date: {entry.formatted_time(DATE_MASK)}", ""]
    if is_full:
        lines += [*_previous_result(entry), *contact_lines(entry.text("contact_person"), entry.text("contact_phone"))]
        lines += ["Path to this job entry:", "-" * 24, job.document.name]
        for each in list(job.path_taken)[:-1]:
            when = entry.formatted_time(DATE_MASK, int(each.started * 1000))
            cause = f" : {each.message}" if each.message else ""
            lines.append(f"  {each.name} : [errors={each.errors}, result={str(each.success).lower()}] ({when}){cause}")
    if is_html:
        from html import escape

        lines = [escape(line, quote=False) for line in lines]
    comment = f"{entry.text('comment')}\n\n" if entry.text("comment") else ""
    end = "<br>" if is_html else "\n"
    return (comment.replace("\n", end) if is_full else comment) + "".join(line + end for line in lines)


def _previous_result(entry: Entry) -> list[str]:
    result = entry.result
    counts = {
        f"Lines {name}": result.lines[name] for name in ("read", "written", "input", "output", "updated", "rejected")
    }
    facts = {
        "Job entry Nr": result.entry_number,
        "Errors": result.errors,
        **counts,
        "Script exist status": result.exit_status,
        "Result": str(result.success).lower(),
    }
    return ["Previous results:", "-" * 17, *(f"{label:20} : {value}" for label, value in facts.items()), ""]


def _attachments(entry: Entry) -> list[tuple[str, bytes]]:
    options = entry.options
    if not options.flag("include_files") or not entry.result.files:
        return []
    kinds = {(each.value or "").upper() for each in options.all("filetypes/filetype")}
    wanted = [entry.location(file.uri) for file in entry.result.listed_files() if file.type in kinds]
    files = [(file.name, file.read_bytes()) for file in wanted if file.exists() or options.flag("zip_files")]
    return [(entry.text("zip_name"), zipped(files))] if options.flag("zip_files") else files
