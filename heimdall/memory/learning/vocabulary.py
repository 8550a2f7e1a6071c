"""The words that tell how an agent works from what a product does. Every entry is in lower case."""

from heimdall.base.text import word_set
from heimdall.memory.learning.grammar import with_plurals

# These ask for something new, so the sentences beside them are likely to specify it.
BUILDING_VERBS = word_set(
    "add build create implement make write design generate develop draft set setup introduce extend support wire hook "
    "code scaffold expose"
)
# An order that opens with one of these is done once.
TASK_VERBS = BUILDING_VERBS | word_set(
    "fix update remove delete look help refactor rename replace migrate port convert drop move find investigate debug "
    "bump "
    "upgrade change finish continue go get rewrite clean figure take review explain summarise summarize rebase revert "
    "split extract optimize optimise speed swap switch translate let's start carry redo"
)
# These say how a thing is done, and not what.
MANNER_VERBS = word_set(
    "use keep prefer favor favour stick follow name answer reply respond speak talk ask be indent wrap prefix spell "
    "treat assume default call address log phrase"
)
# What these forbid is the agent's to do, whatever their object.
HANDLING_VERBS = word_set("use touch edit modify hardcode hard-code import install run prefer avoid")
PLACING_VERBS = word_set("write put place format sign store")
# What someone at work does, and a program seldom.
WORKING_VERBS = word_set(
    "check read verify review look search grep consult activate follow start stick double-check say claim assume"
)
# What a running program does.
RUNTIME_VERBS = word_set(
    "show display render return redirect allow reject accept retry send charge hide collapse expand sort round crash "
    "throw cache expire notify let block fall fallback save load refresh clear reset play spawn exceed truncate "
    "highlight emit enqueue trigger scroll"
)
VERBS = (
    TASK_VERBS
    | MANNER_VERBS
    | HANDLING_VERBS
    | RUNTIME_VERBS
    | word_set(
        "run check commit push pull merge squash amend force force-push tag sign open close test lint format document "
        "comment mock stub pin put place leave give tell say mention cite quote list include omit skip disable "
        "enable ignore suppress silence swallow catch raise handle validate verify confirm double-check read search "
        "grep try wait stop guess invent apologise apologize paste print store deploy release publish ship branch "
        "reformat reorder rely depend declare define annotate type mark note flag warn point link group order separate "
        "pass do have end begin activate restart kill stage reuse duplicate copy inline export nest abbreviate plan "
        "propose suggest offer outline describe report think work target lead pick choose limit cap capitalize back "
        "capitalise escape sanitize parameterize regenerate rebuild rerun re-run sync record repeat restate bother "
        "overwrite apply attach cover prepend append measure benchmark profile compile insert express output provide "
        "mutate alter fetch hit access share reference seed scope lock label assign ping consult stay cut refer pad "
        "praise recap claim present bundle vendor ensure match mirror throw bring turn state specify cast execute"
    )
)

# How an agent goes about its work and talks to its user.
CONDUCT = with_plurals(
    "commit push pr mr branch merge rebase squash amend force-push changelog diff test spec lint linter formatter "
    "typecheck typechecker mock fixture snapshot dependency dep library lib package lockfile comment docstring doc "
    "readme emoji reply answer explanation summary recap apology preamble plan migration repo codebase refactor ask "
    "deploy release reviewer todo secret credential convention hook guess apologize apologise explain reformat "
    "assertion stub worktree subagent sub-agent"
) | word_set(
    "git ci main master prod production committing committed pushing pushed merging merged rebasing asking guessing "
    "apologizing apologising explaining testing tested linting formatting reformatting refactoring mocking mocked "
    "deploying installing editing coding documentation documented coverage sudo venv virtualenv generated vendored "
    "english spelling british american jargon markdown bullet concise terse brief verbose blunt tone prose tdd .env "
    "code summarizing summarising dashes co-authored-by staging fluff filler flattery sycophantic pleasantries caveats "
    "disclaimers upstream changes edits"
)
# Of those, the words that a product's own features share.
TWO_SIDED = with_plurals("comment reply answer plan summary doc release branch package library hook secret") | word_set(
    "code changes edits"
)
# What code is made of. A feature's description has these words too, so they weigh less.
STYLE = with_plurals(
    "function method class variable type hint annotation import export module component interface enum dockerfile name "
    "tab space semicolon quote brace comma indent ternary loop exception except struct trait macro decorator helper "
    "util utility abstraction global literal f-string abbreviation identifier timestamp endpoint handler script query "
    "column schema style selector framework tool pattern signature dataclass promise callback keyword heading "
    "file folder directory log logger version wrapper lambda comprehension pointer generic prop cast panic crate gem "
    "command model controller route path"
) | word_set(
    "sql css html typescript javascript ts js python rust go java kotlin swift ruby bash shell yaml json utc iso "
    "snake_case camelcase kebab-case pascalcase lowercase uppercase indentation naming typed typing const var async "
    "await inheritance composition print println console.log unwrap unsafe eval logging orm regex hardcode hard-code "
    "hardcoded inline immutable functional pep pep8 npm pnpm yarn bun pip uv poetry conda cargo docker pytest jest "
    "vitest ruff black mypy eslint prettier clippy gofmt terraform kubectl tailwind metric cents latex"
)
# What a product shows, and who it is for.
PRODUCT = with_plurals(
    "post blog avatar author payload webhook user customer visitor admin guest player shopper buyer subscriber member "
    "tenant patient student app button page "
    "screen modal dialog popup banner footer sidebar navbar menu tooltip toast spinner dropdown checkbox icon form "
    "cart invoice receipt price payment refund discount coupon account email notification password login logout signup "
    "cookie upload download dashboard widget chart row card item entry booking enemy level score click submit input "
    "field bot chatbot request job worker queue cursor caller client balance quantity product website site panel"
) | word_set("mobile desktop visible logged ui 401 403 404 429 500 4xx 5xx")
