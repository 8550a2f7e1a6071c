"""`--advise`: one line when memory is in trouble, or with `--verbose` the whole explanation."""

from heimdall import settings
from heimdall.cli.cleanup.request import Request
from heimdall.cli.views import output
from heimdall.health import advice
from heimdall.health.checkup import SETTING_PREFIXES, check_health
from heimdall.system.mounts import mounts


def run(request: Request) -> int:
    output.check_settings(*SETTING_PREFIXES, settings.NO_CLEANUP.name)
    lines = _explanation(request) if request.verbose else list(filter(None, [advice.advise_line()]))
    if request.as_json:
        output.say_json({"advice": lines})
    else:
        output.say(*lines)
    return 0


def _explanation(request: Request) -> list[str]:
    from heimdall.cli.cleanup.report import reclaimable
    from heimdall.reclaim.planner import plan_collection
    from heimdall.reclaim.survey import Survey

    if advice.is_opted_out():
        return []
    survey = Survey()
    garbage = "unmeasured (--quick)" if request.quick else reclaimable(plan_collection(request.scope, survey))
    return advice.explanation(check_health(survey.table), advice.find_wired_holders(survey.table, mounts()), garbage)
