"""The phrases that say how long a statement holds. They match respelled text."""

import re

_PROJECT = r"(?:repo|repository|project|codebase|code base|monorepo|team|workspace|org|company|shop)"
_RULE = (
    r"(?:rule|convention|policy|preference|guideline|habit|practice|instruction|(?<=standing\s)order|standard"
    r"|principle|norm|(?<=house\s)style)s?"
)
_KIND = (
    r"(?:general|standing|permanent|house|ground|hard|golden|new|team|project|repo|global|firm|strict|blanket|style"
    r"|personal|coding|code|naming|important|simple|basic|quick|usual|more|other|big)"
)
_OCCASIONS = r"(?:sessions?|chats?|conversations?|tasks?|projects?|work|prs?|changes|code|commits?|replies|answers)"

# Says outright that the statement outlasts the task.
LASTING = re.compile(
    rf"""\b(?:
      f[ro]{{2}}m\ (?:now|here|today|this\ point|this\ day)\ (?:on(?:wards?)?(?:\ out|\ in)?|forward)
    | (?:from|starting)\ now | starting\ today | (?:going|moving)\ forward | henceforth | hereafter
    | in\ (?:the\ )?future(?!\ (?:versions?|releases?|we\ (?:might|may|could|will)))(?:\ {_OCCASIONS})?
    | for\ (?:the\ )?future(?:\ reference|\ {_OCCASIONS})? | (?:for\ )?next\ time(?!\ (?:the|it|a|i|we|this)\b)
    | (?:for|in|on|to|across)\ (?:all|any|every)\ (?:future|later|subsequent)(?:\ {_OCCASIONS}|\ \w+s)?
    | (?:for|in|across)\ (?:later|every|all|any)\ (?:sessions?|conversations?|projects?|(?:of\ )?(?:my|our)\s
        (?:projects|repos))
    | as\ an?\ (?:{_KIND}\ ){{0,2}}{_RULE}(?:\ of\ thumb)?(?!\ (?:engine|for|in|file|library)) | as\ a\ matter\ of\ \w+
    | make\ (?:it\ )?a\ (?:habit|rule|point)(?:\ to|\ of)? | get\ in(?:to)?\ the\ habit\ of
    | (?:no|without)\ exceptions?(?=\W*$) | (?:under|in)\ (?:no|any)\ circumstances?(?:\ should\ you)?
    | non-negotiable | ever\ again | (?<=,\ )(?:always|ever|permanently|forever|period)(?=\W*$)
    )\b[,:]?""",
    re.VERBOSE,
)
# Opens a statement and calls it a rule, so that it need not be an order.
ANNOUNCEMENT = re.compile(
    rf"""(?:
      (?:(?:here's|here\ is|here\ are|these\ are|just)\ )?(?:(?:an?|one|two|three|another|some|a\ few|my|our|the)\ )?
      (?:{_KIND}\ ){{0,2}}{_RULE}(?:\ of\ thumb)?
      (?:\ (?!\w+\ (?:the|a|an)\ (?!(?:whole\ )?{_PROJECT}|future|road))
          (?:here|for|in|of|on|to|going|from|before|i|we|you|around)\b[\w\ '-]{{0,40}}?)?
      (?:\ ?[:,]|\ -+)
    | (?:(?:an?|one|some)\ )?(?:more\ )?general\ (?:point|note|thing|request|remark|comment|feedback|ask)
        (?:\ ?[:,]|\ -+)
    | (?:(?:an?|my|one)\ )?(?:big\ )?pet\ peeve(?:\ of\ mine)?: | (?:let's\ )?make\ it\ a\ rule\ that
    | one\ of\ (?:our|my)\ {_RULE}\ is(?:\ that|\ to|:)?
    | (?:the\ )?(?:house|ground|standing|general|golden|new)\ rules?(?!\ (?:is|are|for|in)\b) | rule\ of\ thumb
    | (?:(?:my|our)\ (?:{_KIND}\ )?{_RULE}(?:\ here|\ (?:for|on|in)\ [\w\ ]{{1,25}}?)?
        |(?:the\ )?(?:{_KIND}\ )?(?:convention|{_RULE}\ (?:here|in\ (?:this|our)\ {_PROJECT})))
      \ (?:is|are)(?!\ (?:not|broken|wrong|an?|too|so|very|all|out|bad|\w+ing|\w+ent|\w+ed)\b)(?:\ that|\ to|\ for)?:?
    | the\ rule\ is(?:\ that|:|(?=\ (?:no|never|always|we|you|one)\b))
    | it(?:'s|\ is)\ (?:our|my|a|team|company)\ (?:{_KIND}\ )?{_RULE}(?:\ here)?\ (?:to|that) | by\ convention,?
    | (?:always\ )?(?:remember|memori[sz]e|(?:keep|bear)\ in\ mind)(?:\ this)?(?:\ for\ [\w\ ]{{1,25}}?)?
        (?:\ ?[:,]|\ -+|\ that)
    | (?:remember|(?:keep|bear)\ in\ mind)(?=\ (?:we|i|all|our)\b)
    | (?:(?:a\ )?note\ )?for\ (?:future\ reference|(?:later|future)\ sessions|the\ record)[,:]?
    | note\ (?:to\ self|for\ (?:the\ future|later|next\ time))[,:]?
    | (?:save|add|commit)\ (?:this\ )?to\ (?:your\ )?memory[,:]? | (?:[\w\ ]{{1,30}}\ )?(?:how|the\ way)\s
        (?:we|i)\ (?:work|do\ things|do\ it|like\ [\w\ ]{{1,20}})(?:\ here)?:
    )(?:\ |$)""",
    re.VERBOSE,
)
# Stands alone after a statement, and makes a rule of it.
AFTERWORD = re.compile(
    rf"""(?:(?:and|yes|please|i\ mean|like|btw),?\ )?(?:
      (?:that|this|it)(?:'s|\ is)\ (?:just\ )?(?:(?:an?|the|our|my)\ )?(?:{_KIND}\ ){{0,2}}(?:{_RULE}|permanent
        |non-negotiable)\b(?!\ (?:to|that)\b)
    | (?:that|this|it)(?:'s|\ is)\ (?:just\ )?(?:how\ (?:we|i)\b|for\ (?:good|all|every))
    | keep\ doing\ (?:that|this|it)\W*$ | (?:that|this|it|same)\ (?:goes|applies|holds|stands)\ (?:\w+\ )?
        (?:all|every\w*|any\w*|always|forever|now\ on|forward|general)\b
    | (?:make|treat|consider|take)\ (?:that|this|it)\ (?:as\ )?(?:an?|the|your)\ (?:{_KIND}\ )?
        (?:{_RULE}|default)\b(?!\ (?:to|of)\b)
    | (?:do|keep\ doing)\ (?:that|this|it|so)\ (?:\w+\ ){{0,2}}(?:always|every\ time|now\ on|forward|future)
    | (?:we|i)\ (?:always\ )?do\ (?:that|this|it)\ (?:everywhere|for\ all|for\ every)
    | always\ do\ (?:that|this|it) | not\ just\ (?:now|today|here|this|for|in)\b
    | (?:(?:remember|memori[sz]e|note)(?:\ that|\ this|\ it)?|keep\ (?:that|this)\ in\ mind)
        (?:\ (?:for|from|going|in|please)\b(?!.*(?:[:,]|\ that)\ \w)|\W*$)
    | (?:always|ever|never|every\ (?:single\ )?time|no\ exceptions?|from\ now\ on|going\ forward|in\ general|permanently
        |(?:an?\ )?(?:{_KIND}\ ){{1,2}}{_RULE}|as\ a\ rule)(?:\ please)?\W*$
    )""",
    re.VERBOSE,
)
# These suggest a rule, but a feature can be specified with them as well.
USUALLY = re.compile(
    r"\b(?:by default|as always|for anything new|in general|generally(?: speaking)?|at all times"
    r"|(?:whenever|wherever|where|when) (?:possible|you can)"
    r"|any ?more|any longer|(?:every|each) (?:single )?time(?=\W*$)|(?:always|ever)(?=\W*$))\b,?"
)
IN_THE_PROJECT = re.compile(
    rf"\b(?:(?:anywhere |everywhere )?(?:in|for|on|to|across|throughout) (?:this|our|the|my) "
    rf"(?:whole |entire )?{_PROJECT}"
    r"|on this (?:machine|laptop|box)"
    rf"|(?:repo|project)[- ]wide|(?:around|round) here)(?![\w'-]),?"
)
# An occasion that comes again and again in the agent's work.
RECURRING = re.compile(
    r"\b(?:whenever|(?:every|each|any) time) (?:you|we|i (?:ask|say|tell|give|paste|send|type|request)|\w+ing)\b"
    r"|\b(?:when|if) (?:i (?:say|ask|tell|paste|type)|in doubt|unsure|you(?:'re| are)? (?:ever|unsure|not sure"
    r"|in doubt))"
    r"|\b(?:before|after|with|on|in|at the end of) (?:every|each|any) (?:[\w-]+ )?"
    r"(?:commit|push|change|edit|fix|bugfix|pr|task|reply|answer|response|message|session|merge|release|deploy|step)\b"
    r"|\byour (?:\w+ )?(?:replies|answers|responses|messages|commits|summaries|explanations|prs)\b"
)
CONSENT = re.compile(
    r"\bwithout (?:first )?(?:asking|checking with|telling me|being (?:asked|told)|me \w+ing"
    r"|(?:my |explicit )+(?:ok|okay|say|go|sign|approval|permission|consent|confirmation)|permission)"
    r"|\bunless (?:i (?:\w+ly )?(?:ask|say|tell|request|approve)|(?:\w+ly )?(?:asked|told))"
    r"|\bi (?:didn't|did not|haven't) ask|\b(?:ask|check with|confirm with|tell|warn)(?: me)?(?: first)? before\b"
    r"|\bmy (?:sign-off|approval|ok|permission) (?:first|before)|\bon your own\b|\bonly\b.* (?:when|if|after) i "
    r"(?:ask|say|tell|approve)"
)
LIMITED = re.compile(
    r"""\b(?:
      for\ now | right\ now | for\ the\ (?:moment|time\ being|demo|hackathon|prototype|poc|spike|hotfix|day|weekend
        |rest\ of|next\ \w+) | at\ the\ moment | temporar(?:ily|y\W*$)
    | (?<!from\ )(?<!starting\ )today | tonight | tomorrow | at\ \d\d?(?::\d\d)?\ ?[ap]m | yet | this\ once
        | in\ the\ meantime | throwaway | one-off | for\ a\ (?:bit|while|sec)
    | (?:until|till|til)(?!\ (?:i\ (?:say|ask|tell|approve|confirm|have)|you|(?:the\ |all\ )?(?:tests|ci|checks)))
    | while\ (?:we|i)\b | during\ the | while\ you(?:'re|\ are)?\ (?:at\ it|\w+\ (?:this|it|that|the))
    | this\ (?:time|one|week|sprint|morning|afternoon|evening|round|pass|session|chat|conversation|run|task|pr|change
        |commit|ticket|branch|fix|case|release|refactor|migration|step|part|bug|feature|issue|patch|review)
    | (?:for|in|during|on|with)\ (?:this|these)(?!\ (?:\w+\ )?(?:repo|project|code|monorepo|team|workspace|org
        |company|shop|house|machine|laptop|box|point|day))
    )\b""",
    re.VERBOSE,
)
