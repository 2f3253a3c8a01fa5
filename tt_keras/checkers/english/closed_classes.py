"""The small words of English, in lower case and in our tokens."""

ARTICLES = frozenset("a an the".split())
PREPOSITIONS = frozenset(
    """about across after against among as at before between by during for from in into of off on
    onto out over per since than through to under up upon with within without""".split()
)
AUXILIARIES = frozenset(
    """am is are was were be been being have has had do does did will would can could shall should
    may might must 's 'm 're 've 'll 'd ca wo""".split()
)
PRONOUNS = frozenset(
    """i me my you your he him his she her it its we us our they them their this that these those
    there which who whom whose what""".split()
)
# Each set of pronouns stands for someone else than the other sets do.
PERSONS = [
    frozenset(forms.split())
    for forms in (
        "i me my we us our",
        "you your",
        "he him his",
        "she her",
        "they them their it its",
    )
]
_OTHERS = frozenset("and or but if so then not n't no where when also".split())
SMALL_WORDS = ARTICLES | PREPOSITIONS | AUXILIARIES | PRONOUNS | _OTHERS
# The two forms in each set mean the same, and writers choose between them freely.
CONTRACTIONS = [
    set(pair.split("/"))
    for pair in """is/'s has/'s us/'s am/'m are/'re have/'ve will/'ll would/'d had/'d
    not/n't""".split()
]
MARKS = frozenset(".,;:?!")
NEGATIONS = frozenset("not n't no never".split())
NEGATIVE_PRONOUNS = frozenset("none nothing nobody nowhere".split())
PAST_TIMES = frozenset("ago yesterday last once formerly originally previously".split())
# In British English, these may take a plural verb.
COLLECTIVES = frozenset(
    """army audience band board cabinet club committee community company council couple crew crowd
    family government group jury majority management orchestra panel parliament party public staff
    team""".split()
)
# Words that sound alike, or nearly, and that fluent writers mix up.
_SOUND_ALIKE = [
    group.replace("+", " ").split("/")
    for group in """their/there/they+'re your/you+'re its/it+'s whose/who+'s lets/let+'s too/to
    then/than affect/effect affects/effects affected/effected lose/loose loses/looses
    losing/loosing weather/whether quite/quiet accept/except advice/advise were/where/we+'re
    choose/chose principal/principle peace/piece here/hear passed/past breath/breathe
    lead/led cant/ca+n't wont/wo+n't of/have/off compliment/complement discreet/discrete
    insure/ensure sight/site/cite write/right brake/break bare/bear peak/peek forth/fourth
    weak/week hole/whole roll/role stationary/stationery later/latter""".split()
]
SOUNDS_LIKE = {x: [other for other in group if other != x] for group in _SOUND_ALIKE for x in group}
