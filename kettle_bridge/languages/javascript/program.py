"""A step's scripts as a program of the plan."""

from kettle_bridge.languages.javascript.compiled import CompiledScripts
from kettle_bridge.plan.programs import ProgramRun
from kettle_bridge.plan.session import Session


class JavaScript(CompiledScripts):
    needs = ("quickjs",)

    def start(self, session: Session) -> ProgramRun:
        from kettle_bridge.languages.javascript.run import Run  # planning does not need QuickJS

        return Run(self, session.caller)
