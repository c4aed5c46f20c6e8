"""A step's scripts as a program of the plan."""

from kettle_bridge.languages.javascript.compiled import CompiledScripts
from kettle_bridge.plan.programs import ProgramRun
from kettle_bridge.plan.session import Session


class JavaScript(CompiledScripts):
    @property
    def needs(self) -> tuple[str, ...]:
        return ("quickjs", *(name for each in self.surroundings.connections.values() for name in each.needs))

    def start(self, session: Session) -> ProgramRun:
        from kettle_bridge.languages.javascript.run import Run  # planning does not need QuickJS

        return Run(self, session)
