"""Analyzers for a step plugin that geocodes addresses, and for a job entry that publishes a file."""

from kettle_bridge.lineage import EntryAnalysis, StepAnalysis


def geocode(step: StepAnalysis) -> None:
    address = [step.options.text("street_field"), step.options.text("city_field")]
    step.derive(step.options.text("latitude_field"), address, "geocode", type="Number")
    step.derive(step.options.text("longitude_field"), address, "geocode", type="Number")
    step.read("region", step.source(), "region_name")
    if step.options.flag("drop_address"):
        step.remove(*address)


def publish(entry: EntryAnalysis) -> None:
    entry.source(path=entry.option("folder") + "/" + entry.option("file"))
