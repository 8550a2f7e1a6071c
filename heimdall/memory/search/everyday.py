"""Words that say little of a prompt's subject. A small store cannot show that by its counts, so they are listed."""

from heimdall.memory.search.analysis import term


class Listed:
    """The terms of some words. Only near words are stemmed, as stemming them all would cost a hook milliseconds."""

    def __init__(self, listed: str) -> None:
        self._by_start: dict[str, list[str]] = {}
        for word in listed.split():
            self._by_start.setdefault(word[:2], []).append(word)

    def __contains__(self, found: str) -> bool:
        near = self._by_start.get(found[:2], ())
        return found in near or any(word.startswith(found[:-2]) and term(word) == found for word in near)


# Found in any talk with a coding agent, so sharing one says nothing.
SMALL_TALK = Listed("""
    able actually add agree ahead almost already alright always another anything anyway anywhere approach around ask
    awesome back bad best better bit carry change check code continue cool correct course current currently definitely
    different earlier easier easy either else enough even ever every everything everywhere exactly explain fine finish
    first fix forget get give go going good got great guess happen hello help hey hi hmm hold idea implement instead
    keep kind know last later least leave less let lgtm like little look looks lot make many maybe mean mind moment much
    must need needs never nevermind new next nice nope nothing now oh ok okay old one ones oops others perfect please
    pls pretty probably proceed properly put quick quickly quite rather ready really rest right said same say second see
    seem sense several should show simple simpler simply since something somewhere sorry sound still stuff suggest sure
    take tell thank thanks thing think third though three thx today tomorrow try two understand use used want way well
    whatever whether whole without won work worry wow wrong yeah yep yes yesterday yet yup
""")

# The words of routine work. They support a match, and never make one.
ROUTINE = Listed("""
    address amend annotation app apply argument black branch break broken bug build bump button call cargo case
    changelog checker checkout cherry ci class clean cleaner cleanup clear clippy close codebase command comment commit
    compile compiler complete complicated config conflict console constant copy coverage create dead debug delete dep
    dependency deploy describe description detail dev diff directory doc docstring document documentation done draft
    edge edit end error eslint example extract fail failure feature feedback fetch file final find flake8 fmt folder
    format formatter function git github gitignore gofmt green handle helper hint import improve indentation info
    install issue jest latest license line link lint linter list local locally lock lockfile log long longer main master
    merge message method minor missing mode module move mypy name note npm number open option origin original output
    package page part pass patch pick pip plan pnpm point pr prettier previous print problem project pull push pytest
    question read readable readme rebase rebuild recent redo refactor reformat regenerate reinstall release remaining
    remote remove rename repeat replace repo repository request rerun reset resolve restart result retry revert review
    rewrite rollback ruff run save script server set setup ship short shorter side simplify skip small smaller solution
    sort source split squash src stage start stash statement status step stop style suggestion suite summarise summarize
    summary switch sync tag task temp temporary test tidy time todo tsc type typecheck typo undo unit unused update
    upgrade upstream value variable verify version wait warning whitespace write yarn
""")

# A short prompt that opens with one of these is a chore, whatever it is done to.
_CHORE_VERBS = """
    amend build bump clean commit compile delete deploy format install kill launch lint list merge open print publish
    pull push rebase rebuild redeploy reformat refresh regenerate reinstall reload rerun reset restart revert run squash
    stage start stash stop sync tag tidy undo update upgrade
"""
CHORE_VERBS = frozenset(_CHORE_VERBS.split())
