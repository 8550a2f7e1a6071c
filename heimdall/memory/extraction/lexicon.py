"""The classes of words that the rules tell apart. Every entry is in lower case."""

import os
from functools import cache

from heimdall.base.text import word_set
from heimdall.memory.learning.grammar import with_plurals


@cache
def _common_words() -> frozenset[str]:
    with open(os.path.join(os.path.dirname(__file__), "english.txt"), encoding="ascii") as file:
        return frozenset(word for line in file if not line.startswith("#") for word in line.split())


def is_english(word: str) -> bool:
    """A word that is not English, such as `kombu`, is taken for a name."""
    known = _common_words()
    if word in known or word.removesuffix("s") in known or word in GENERIC_NOUNS or word in COMPONENTS:
        return True
    return len(word) > 6 and word.removesuffix("s").endswith(_ENGLISH_ENDINGS)


def is_adverb(word: str) -> bool:
    return word in ADVERBS or (word.endswith("ly") and word not in _NOT_ADVERBS and is_english(word))


_ENGLISH_ENDINGS = ("ing", "ed", "ly", "tion", "sion", "ment", "nes", "ity", "ence", "ance", "able", "ive", "ful", "ou")
_NOT_ADVERBS = word_set("assembly family supply reply anomaly nightly apply rely fly plotly grammarly calendly fastly")

ADVERBS = word_set(
    "also now still already just only always often even again too very today yesterday anymore everywhere first "
    "however meanwhile otherwise indeed later earlier back away ever well quite yes yeah yep ok okay btw fyi please "
    "anyway nowadays last next alone together right almost sometimes moreover furthermore ago soon once twice lol til "
    "ugh nope hmm oh ah hey hi thanks fwiw psa nb atm tho tbh"
)
# From one of these on, a sentence supposes, plans, orders or quotes instead of stating.
HEDGES = word_set(
    "if unless whether suppose supposing assume assumed assuming imagine maybe perhaps possibly probably presumably "
    "hypothetically theoretically ideally hopefully supposedly allegedly think thought thinks guess believe believed "
    "wonder wondering doubt suspect hope wish unsure unclear ensure verify consider considering propose proposed "
    "proposal suggest suggested suggestion todo idea ideas hypothesis hypothetical claim claims claimed myth pretend "
    "previously formerly originally historically someday eventually likely unlikely afaik afaict iirc imo apparently"
)
# Under these headings a list holds plans or choices.
TENTATIVE_HEADINGS = word_set(
    "option options alternative alternatives plan plans question questions future example goal"
)
# What follows these, with or without "that", is asserted.
REPORTING_VERBS = word_set(
    "found note noted noticed confirmed learned learnt remember means shows showed discovered realized realised know "
    "verified out says states mind aware see saw"
)
# Verbs that are seldom the last word of a name.
VERBS = with_plurals(
    "add allow appear become break bring come contain crash create define delete expect expose fail find get give "
    "handle hang happen include keep know let live look make mean occur provide put receive remain remove return run "
    "say see seem send show start stay take talk tell throw try turn want work write read ship serve listen accept "
    "enable disable avoid prefer install do generate"
) | word_set("goes ran took made went came broke broken built written kept sent gave done known found said told given")
# Dropped from the front of a name.
ADJECTIVES = word_set(
    "new old latest newer older valid existing current recent whole entire actual correct proper working running "
    "updated plain simple separate dedicated single extra additional original underlying"
)
# With one of these a phrase is a description.
JUDGEMENTS = word_set(
    "good bad better best worse wrong careful big small large huge little high low higher lower long short slow fast "
    "significant further special specific incorrect invalid similar following previous manual full overall real"
)

# Nouns for the parts of a system: "billing service" is a name, though both its words are plain English.
COMPONENTS = with_plurals(
    "service server client api app application worker job queue cache database db cluster gateway proxy pipeline "
    "script module package library crate gem plugin extension framework sdk cli tool agent daemon controller operator "
    "scheduler importer exporter indexer parser compiler linter formatter runner loader router handler manager broker "
    "store storage bucket table schema index config configuration policy rule workspace repo repository monorepo "
    "monolith frontend backend dashboard console portal site website layer middleware engine driver adapter connector "
    "consumer producer collector limiter balancer firewall mesh network container image chart workflow build suite "
    "hook webhook endpoint port certificate cert auth authentication authorizer resolver provider registry sidecar "
    "runtime kernel bot log file manifest lockfile template component class interface model migration release "
    "environment stack platform system processor generator validator installer bundler watcher crawler topic stream "
    "volume lambda function ingress host node instance replica secret token key flag variable protocol branch gate "
    "microservice warehouse page editor shell toolchain binary bundle action role subnet ui checkout billing "
    "deployment protection encryption pattern limiting hashing caching logging tracing signing quota"
)
# Alone, these could be any one of many.
VAGUE_COMPONENTS = with_plurals(
    "function file class script module package library tool table index rule log page key token flag variable model "
    "component system instance node port image action build migration release interface template environment config "
    "configuration branch job service application plugin stream host secret policy binary role topic"
)
DATES = word_set(
    "monday tuesday wednesday thursday friday saturday sunday january february march april june july august september "
    "october november december"
)
# A phrase that ends in one of these is about events, qualities or people.
GENERIC_NOUNS = DATES | with_plurals(
    "change fix bug issue problem error exception failure patch pr commit test code thing stuff way approach solution "
    "case example result reason time work effort attention care patience thought review approval update upgrade "
    "restart reboot rebuild rewrite refactor refactoring cleanup investigation discussion decision design idea plan "
    "step part piece line method call request response value number name type version option feature behavior "
    "behaviour performance memory space speed cost size amount user people person team customer developer everyone "
    "situation context factor detail information support access help use usage impact need dependency requirement "
    "implementation logic operation process task ticket one answer question default rest latter former other block "
    "today week month year day hour minute second order place point input output content text string message "
    "documentation comment check attempt success progress production prod development reader caller data project true "
    "false null nil workaround rework semantics cve field tradeoff downtime latency throughput timeout retry backoff "
    "outage incident rollout regression overhead bandwidth hotfix typo impl param arg refresh experience knowledge "
    "expertise"
)
# Of the generic nouns, those that a proper name turns into one event: "the Vault outage".
EVENTS = word_set("upgrade outage incident rollout rewrite refactor change update")
# The graph is of systems, not of who uses which editor.
GIVEN_NAMES = word_set(
    "aaron adam ahmed alex ali alice amy ana andrew anna ben bob brian carlos carol charlie chen chris dan daniel "
    "dave david emily emma eric eve frank george hannah ivan jack james jane jason jeff jen jennifer jessica jim joe "
    "john jose josh karen kate kevin kim laura lisa maria mark mary matt michael mike mohammed nick olivia omar paul "
    "peter priya rachel raj rob robert ryan sara sarah scott steve susan thomas tim tom wei"
)
# Tools whose names are ordinary words.
TOOLS = word_set(
    "black ruff helm vault consul nomad packer docker celery flask requests pandas poetry yarn bun react angular "
    "express jest mocha rust go java python ruby swift dart node spark hive storm beam airflow envoy stripe sentry "
    "slack curl make ninja cargo git bash fish chef puppet salt spring rails rich click torch pillow tornado babel "
    "parcel prettier tailwind bootstrap electron playwright cypress selenium vagrant apache oracle snowflake aurora "
    "maven ant pip apt brew tar sed cron lambda windows chrome safari elastic tenacity unity caddy alembic hypothesis"
)
# These end in -ed or -ing, but name a kind of thing.
MODIFIERS = word_set(
    "billing logging staging routing caching monitoring reporting messaging tracing pricing shipping signing hashing "
    "streaming testing training indexing scheduling alerting onboarding booking ranking embedding networking landing "
    "accounting ordering pooling limiting linting tooling processing learning mapping binding shared managed embedded "
    "distributed federated unified hosted signed scheduled"
)
