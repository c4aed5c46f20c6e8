from typing import TYPE_CHECKING, Any

from kettle_bridge.errors import RowError
from kettle_bridge.jobs.entry import Entry
from kettle_bridge.jobs.registry import entry_type
from kettle_bridge.jobs.state import Job
from kettle_bridge.steps.context import PDI_ONLY_VARIABLE

if TYPE_CHECKING:
    from kettle_bridge.languages.javascript.job_script import JobScript


def _script(entry: Entry) -> "JobScript":
    from kettle_bridge.languages.javascript.job_script import JobScript  # the parser is slow to import

    environment = entry.job.run.settings.environment
    return JobScript(entry.options.text("script") or "", entry.name, environment, PDI_ONLY_VARIABLE.pattern)


@entry_type(
    "EVAL",
    "JavaScript",
    check=_script,
    resets_errors=False,
    limits="Java classes, the log's text, and changing the result rows.",
)
def javascript(entry: Entry) -> None:
    if not entry.options.text("script"):
        raise RowError("it has no script. Enter one.")
    jobs = entry.job.ancestry

    def carry_out(action: str, *values: Any) -> None:
        if action == "log":
            entry.log(*values)
        elif action == "exit_status":
            entry.result.exit_status = values[0]
        else:
            level, name, value = values
            variables = jobs[level].variables if level >= 0 else entry.variables
            variables.pop(name, None)
            variables.update({} if value is None else {name: value})

    entry.succeed(_script(entry).evaluate(entry.result, list(map(_described, jobs)), entry.variables, carry_out))


def _described(job: Job) -> dict[str, Any]:
    return {"name": job.document.name, "variables": job.variables, "parameters": dict(job.parameters)}
