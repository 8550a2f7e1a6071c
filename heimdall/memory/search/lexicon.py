"""What search knows about English and about software. None of it is stored, so it can change freely."""

from heimdall.base.text import word_set


def _groups(text: str) -> dict[str, list[str]]:
    return {word: group for group in (line.split("/") for line in text.split()) for word in group}


STOP_WORDS = word_set("""
    a about after again all also am an and any are aren as at be because been before being but by can cannot could
    couldn d did didn do does doesn doing don done during each for from had has have having he her here hers him his how
    i if in into is isn it its just ll m me might more most my no nor not of on once only or other our out over re s
    shall she should shouldn so some such t than that the their them then there these they this those through to too
    under until up us ve very was wasn we were what when where which while who whom whose why will with would wouldn you
    your は が を に の と で も へ や か です ます する した して から 什么 怎么 如何 为什 的 了 吗 是
""")

# Spellings of one thing. A row with any of them matches.
EQUIVALENTS = _groups("""
    app/application arg/argument auth/authentication cert/certificate config/configuration db/database/databases
    dep/deps/dependency/dependencies dir/directory/folder/directories/folders docs/documentation env/environment
    js/javascript k8s/kubernetes lib/library mac/macos/osx npe/nullpointerexception oom/outofmemoryerror
    param/parameter perf/performance postgres/postgresql prod/production regex/regexp repo/repository
""")

# Words that people choose between for one symptom or action. They lift a row that matches, and make no match.
NEAR_SYNONYMS = _groups("""
    hang/hangs/hanging/freeze/freezes/frozen/deadlock/stuck/unresponsive crash/crashes/segfault/sigsegv
    fail/fails/failed/failing/failure/error/errors/broken remove/delete/drop update/upgrade/bump
    setting/settings/preference/preferences/option/options slow/slowness/latency/sluggish start/launch/startup/boot
    wrong/incorrect/invalid show/display create/add flaky/intermittent/intermittently/sporadic login/signin/logon
    deploy/deployment/release/rollout timeout/deadline missing/absent
""")

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
