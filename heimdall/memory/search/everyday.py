"""Words that say little of a prompt's subject. A small store cannot show that by its counts, so they are listed."""

from heimdall.base.text import word_set
from heimdall.memory.search.stemmer import irregular_forms

_ENDINGS = ("s", "es", "ed", "ing", "ly", "ment", "ation")


class Listed:
    """Words with their plain endings. Stems would be too coarse: they take "locale" for "local"."""

    def __init__(self, listed: str) -> None:
        self._words = word_set(listed)

    def __contains__(self, word: str) -> bool:
        word = word.casefold()
        roots = [word.removesuffix(ending) for ending in _ENDINGS if word.endswith(ending)]
        forms = [form for root in roots if len(root) > 1 for form in _bases(root)]
        return not self._words.isdisjoint((word, *forms, *irregular_forms(word)))


def _bases(root: str) -> tuple[str, ...]:
    """What an ending may have done to a word: merg(ed), tri(ed), committ(ed)."""
    if root[-1] == "i":
        return (root[:-1] + "y",)
    return root, root[:-1] if root[-1] == root[-2] else root + "e"


# Found in any talk with a coding agent, so sharing one says nothing.
SMALL_TALK = Listed("""
    able above across actually add against agree ahead almost along already alright always among another anything anyway
    anywhere approach around ask awesome back bad behind below best better between beyond big bigger bit carry change
    check code continue cool correct course current currently definitely difference different earlier easier easy either
    else enough etc even ever every everything everywhere exactly explain few fine finish first fix forget get give go
    going good got great guess happen hello help hey hi high hmm hold idea implement inside instead keep kind know large
    last later least leave less let lgtm like little look lot low make many maybe mean mind moment much must need never
    nevermind new next nice nope nothing now oh ok okay old one ones onto oops others per perfect please pls pretty
    probably proceed properly put quick quickly quite rather ready really rest right said same say second see seem sense
    several should show simple simpler simply since something somewhere sorry sound still stuff suggest sure take tell
    thank thanks thing think third though three thx today tomorrow toward try two understand use used versus via vs want
    way well whatever whether whole within without won work worry wow wrong yeah yep yes yesterday yet yup
""")

# The words of routine work. They support a match, and never make one.
ROUTINE = Listed("""
    action address amend annotation app apply argument backup black branch break broken bug build bump button call cargo
    case changelog checker checkout cherry ci class clean cleaner cleanup clear clippy close codebase command comment
    commit compile compiler complete complicated config conflict console constant copy coverage create dead debug delete
    dep dependency deploy describe description detail dev develop diff directory discard doc docstring document
    documentation done draft e2e edge edit end error eslint example extract fail failure feature feedback fetch file
    final find flake8 fmt folder format formatter function generate git github gitignore gofmt green handle helper hint
    ignore import improve indentation info inline install instruction issue jest latest lib license line link lint
    linter list local lock lockfile log long longer main markdown master merge message method minor missing mode module
    move mypy name nit note npm number open option origin original output package page part pass patch pick pip pipeline
    plan pnpm point pr precommit prettier previous print problem prod production program project prompt pull push pytest
    question read readable readme rebase rebuild recent redo refactor reformat regenerate reinstall release remaining
    remote remove rename repeat replace repo repository request rerun reset resolve restart result retry return revert
    review reword rewrite rollback ruff run rustfmt save script server set setup shell ship short shorter side simplify
    skip small smaller solution sort source split squash src stack stage start stash statement status step stop style
    suggestion suite summarise summarize summary switch sync tag task temp temporary terminal test tidy time todo trace
    tree tsc type typecheck typo uncommitted undo unit unstage unstaged untracked unused update upgrade upstream value
    variable venv verbose verify version virtualenv vitest wait warning whitespace workflow write yarn
""")

# A short prompt that opens with one of these is a chore, whatever it is done to.
_CHORE_VERBS = """
    amend build bump check clean clear commit compile delete deploy format generate install kill launch lint list merge
    open print publish pull push rebase rebuild redeploy reformat refresh regenerate reinstall reload remove rerun reset
    restart revert run show sort squash stage start stash stop sync tag tidy undo update upgrade
"""
CHORE_VERBS = word_set(_CHORE_VERBS)
# Before one of these, a prompt's first word is most likely a verb.
DETERMINERS = frozenset(("a", "all", "an", "any", "everything", "it", "my", "our", "some", "the", "these", "this"))
