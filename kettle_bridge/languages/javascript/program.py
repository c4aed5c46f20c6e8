"""A step's scripts as a program of the plan."""

from kettle_bridge.languages.javascript.compiled import CompiledScripts
from kettle_bridge.plan.operators import ProgramRun


class JavaScript(CompiledScripts):
    needs = ("quickjs",)

    def start(self) -> ProgramRun:
        from kettle_bridge.languages.javascript.run import Run  # planning does not need QuickJS

        return Run(self)
