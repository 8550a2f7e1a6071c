"""One spelling for each word that the rules look for, however it was typed."""

import re

_VARIANTS = """
    don't/dont/dnt/don'/do'nt/dotn doesn't/doesnt didn't/didnt can't/cant won't/wont shouldn't/shouldnt isn't/isnt
    i'm/im you're/youre you've/youve that's/thats
    what's/whats how's/hows where's/wheres let's/lets we're/we'r you/u your/ur please/pls/plz/plese/pleae
    always/alwyas/allways/alway/alwys/alwasy/awlays/alays/aways/alwais never/nevr/nver/neve/nevre/nerver/neevr
    prefer/perfer/prefere/preffer remember/remeber/rember/remmeber/rememeber future/futur/furture/futrue going/goin
    forward/foward/forwards/fwd/forwad whenever/whenver/wenever/everytime/anytime should/shoud/shuld/sould the/teh/hte
    before/befor/b4/befroe without/witout though/tho and/&/adn thanks/thx/ty commit/comit/commmit because/cuz/bc
"""
_SPELLING = {variant: group.partition("/")[0] for group in _VARIANTS.split() for variant in group.split("/")[1:]}
_SPELLING["w/o"] = "without"
_WORD = re.compile(r"[\w@.+#/'*-]*[\w+#/]")


def respelled(token: str) -> str:
    """In lower case, without emphasis, and with its closing punctuation."""
    token = token.lower().strip("*") or token
    word = token.rstrip(",.;:!?*")
    return _SPELLING.get(word, word) + token[len(word) :].replace("*", "") or token


def words_of(text: str) -> list[str]:
    return [found[0] for token in text.split() for found in _WORD.finditer(token[:80])]
