"""A password among a step's options."""

from kettle_bridge.documents.secrets import decrypted
from kettle_bridge.steps.context import Step


def password_in(step: Step, path: str) -> str:
    """It may be encrypted, and so may a variable that it names."""
    variables = step.settings.variables
    return decrypted(step.resolve(decrypted(step.options.text(path) or "", variables)), variables)
