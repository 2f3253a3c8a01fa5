"""What no edit touches, and what only a suggestion does, however sure the model is."""

import pytest
from helpers import ROOT, prose_decoder

from tt_keras import Corrector
from tt_keras.checkers.english import cautions
from tt_keras.checkers.english.judging import ranking
from tt_keras.checkers.preferences import Preferences
from tt_keras.frontends.english import document, rewriting

INPUTS = ROOT / "tests/frontends/inputs/prose"
# The edits that harmed these files.
HARMS = [
    *((f"{word} {word}", word) for word in "that had is on in do the".split()),
    *((f" {verb} ", f" {verb}s ") for verb in "propose show argue report use describe".split()),
    (" definitely", " definite"),
]
MEANT = {
    "recieve": "receive",
    "allways": "always",
    "seperate": "separate",
    "befor ": "before ",
    "automaticaly": "automatically",
    "writen": "written",
    "choosen": "chosen",
}


def correct(text, name="a.md", offers=(), overrides=(), **preferences):
    decoder = prose_decoder(*offers, overrides=["fix_confidence=0.5", *overrides])
    return Corrector(decoder, preferences=Preferences(**preferences)).correct(text, name)


@pytest.mark.parametrize("overrides", [[], ["judge=", "respell=true"]])
@pytest.mark.parametrize("name", ["anchor.rst", "cite.tex", "doubled.md", "quoted.md"])
def test_links_quotations_citations_and_rightly_doubled_words_get_no_finding(name, overrides):
    assert correct((INPUTS / name).read_text(), name, HARMS, overrides).findings == []


@pytest.mark.parametrize("name", ["admonition.md", "children.mdx"])
def test_callouts_and_components_are_corrected(name):
    expected = text = (INPUTS / name).read_text()
    for written, meant in MEANT.items():
        expected = expected.replace(written, meant)
    offers = [(word, f"(+SPELL {word})") for word in MEANT if word.isalpha()]
    assert correct(text, name, offers, suggestions=True).text == expected


@pytest.mark.parametrize(
    ("name", "before"),
    [("template_code.md", "You will "), ("export.mdx", "name} will "), ("commit.txt", "was ")],
)
def test_only_the_prose_around_code_changes(name, before):
    text, word = (INPUTS / name).read_text(), "allways" if name == "commit.txt" else "recieve"
    found = correct(text, name, [("the the", "the")], suggestions=True)
    assert found.text == text.replace(before + word, before + MEANT[word]) != text


@pytest.mark.parametrize(
    ("text", "old", "new", "rule", "is_forbidden"),
    [
        ('He said "Go. It are late." to us.', "are", "is", "agreement", True),
        ('He said "go\nand it are late', "are", "is", "agreement", True),
        ("It prints 'it are late' too.", "are", "is", "agreement", True),
        ("It prints \u00ab it are late \u00bb too.", "are", "is", "agreement", True),
        ('The "best" one are here.', "are", "is", "agreement", False),
        ('A 5" disk are small, and a 3" too.', "are", "is", "agreement", False),
        ("In the '90s it are the dog's turn.", "are", "is", "agreement", False),
        ("Change recieve to receive.", "recieve", "receive", "spelling", True),
        ("Fix a typo in recieve.", "recieve", "receive", "spelling", True),
        ("{cite:t}`a` also show it.", "show", "shows", "agreement", True),
        ("@ng2018 test it and report on it.", "report", "reports", "noun-number", True),
        ("`main` show it.", "show", "shows", "agreement", False),
        ("Then log in in the morning.", "in in", "in", "repeated-word", True),
        ("Then log in to it.", "in to", "into", "preposition", True),
        ("Put the file in in the box.", "in in", "in", "repeated-word", False),
        ("Use the host that you connect to to read.", "to to", "to", "repeated-word", True),
        ("Then connect to to the host.", "to to", "to", "repeated-word", False),
        ("If you run it it fails.", "it it", "it", "repeated-word", True),
        ("Then it it fails.", "it it", "it", "repeated-word", False),
        ("The cause is is unknown.", "is is", "is", "repeated-word", False),
    ],
)
def test_what_is_forbidden(text, old, new, rule, is_forbidden):
    sentence = next(x for x in document.read(text, flat=True).units if old in str(x.tree))
    words = sentence.tree.leaves()
    ((start, end, meant),) = rewriting.changes(words, " ".join(words).replace(old, new).split())
    assert cautions.forbids(sentence, (start, end, tuple(meant)), rule) == is_forbidden


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.md", "# How to recieve mail", ["suggestion"]),
        ("a.md", "# How to recieve mail {#mail}", ["fix"]),
        ("a.md", "# How to recieve `mail`\n\nSee [it](#how-to-recieve-mail-1).", []),
        ("a.md", '# How to recieve mail\n\n<a href="a.html#how_to_recieve_mail">It</a>', []),
        ("a.rst", "How to recieve\n==============\n\nSee :ref:`a:How to recieve`.", []),
        ("a.rst", "How to recieve\n==============\n", ["suggestion"]),
        ("a.rst", "See `how to recieve <a.html>`_.", ["fix"]),
        ("a.rst", "See `how to recieve <a.html>`_, and `How to recieve`_.", []),
        ("a.tex", "\\section{How to recieve mail}", ["fix"]),
        ("a.md", "> You will recieve it.", ["suggestion"]),
        ("a.md", "> **Note:** You will recieve it.", ["fix"]),
        ("a.rst", "He wrote:\n\n  You will recieve it.", ["suggestion"]),
        ("a.tex", "\\begin{quote}You will recieve it.\\end{quote}", ["suggestion"]),
        ("a.tex", "It prints ``you will recieve it'' or `we recieve it'.", []),
        ("a.md", "You will *recieve* it.", ["suggestion"]),
        ("a.md", "You will **recieve** it.", ["fix"]),
    ],
)
def test_headings_and_quotations_are_no_fixes(name, text, expected):
    found = correct(text, name)
    assert [finding.applicability for finding in found.findings] == expected


SURE, UNSURE = "You will recieve a reply.\n\n", "# How to recieve mail\n\n"


@pytest.mark.parametrize(
    ("text", "fixed", "found"),
    [(SURE * 2, 2, 2), (SURE + UNSURE, 0, 2), (SURE + 'It prints "recieve".', 1, 1)],
)
def test_a_repeated_error_is_fixed_everywhere_or_nowhere(text, fixed, found):
    result = correct(text)
    assert (result.text.count("receive"), len(result.findings)) == (fixed, found)


@pytest.mark.parametrize(
    ("second", "fixed"),
    [("It has a loose bolt.", 1), ("> You may loose it.", 1), ("# You may loose it.", 0)],
)
def test_a_confused_word_counts_only_where_it_is_found_wrong(second, fixed):
    found = correct(f"You may loose your work.\n\n{second}", offers=[("VP loose", "VP lose")])
    assert found.text.count("lose") == fixed


@pytest.mark.parametrize("case", [str.title, str.upper])
def test_a_use_that_the_judge_passes_gets_the_edit_of_the_others(case):
    def text(word):
        return f"Its author was {word} for the work.\n\n- Dear {case(word)} Team\n"

    offers = [("greatful", "(+SPELL greatful)")]
    assert correct(text("greatful"), offers=offers).text == text("greatful")
    assert correct(text("greatful"), offers=offers, suggestions=True).text == text("grateful")


@pytest.mark.parametrize(("others", "capitals"), [(1, 2), (2, 0)])
def test_a_name_gets_its_capital_everywhere_unless_it_mostly_passes_without(others, capitals):
    text = "We met in paris last year. " + "They love paris. " * others
    found = correct(text, offers=[("in (NP paris", "in (NP Paris")], suggestions=True)
    assert found.text.count("Paris") == capitals


@pytest.mark.parametrize(
    ("other", "is_fixed"),
    [
        ("Each of them has a name.", True),
        ("A through model links two tables.", False),
        ('It prints "no through model" then.', True),
    ],
)
def test_an_unusual_pair_that_passes_elsewhere_is_the_documents_own_term(other, is_fixed):
    text = f"You have to exclude each through model manually.\n\n{other}"
    found = correct(text, offers=[("through (NP model)", "model")])
    (finding,) = found.findings
    assert (finding.applicability, found.text != text) == (
        "fix" if is_fixed else "suggestion",
        is_fixed,
    )


@pytest.mark.parametrize(
    ("text", "is_fixed"),
    [
        ("It has two construct in it. Call `build()` first.", True),
        ("It has two construct in it. Call `construct()` first.", False),
        ("It construct a model for you. Call `construct()` first.", True),
    ],
)
def test_a_word_that_is_also_set_as_code_is_fixed_only_as_a_verb(text, is_fixed):
    found = correct(text, offers=[(" construct", " constructs")])
    assert (len(found.findings), "constructs" in found.text) == (1, is_fixed)


@pytest.mark.parametrize(("passes", "fixed"), [(3, "She goes"), (1, "She go")])
def test_a_fix_that_waits_for_another_does_not_build_on_a_suggestion(monkeypatch, passes, fixed):
    confidences = {("day",): 0.99, ("goes",): 0.98, ("school",): 0.6}

    def scored(sentences, *_):
        return [
            [
                ranking.ScoredEdit(change, rule, confidence, (), confidence)
                for new, confidence in confidences.items()
                for change, rule in candidates.kinds.items()
                if change[2] == new
            ]
            for candidates in sentences
        ]

    monkeypatch.setattr(ranking, "scored", scored)
    text = "She go to scool every days.\n"
    offers = [("days", "day"), (" go ", " goes ")]
    found = correct(text, offers=offers, overrides=["fix_confidence=0.9", f"passes={passes}"])
    assert found.text == f"{fixed} to scool every day.\n"
    assert found.with_suggestions(text).text == f"{fixed} to school every day.\n"


@pytest.mark.parametrize(
    ("name", "subject", "is_doubted"),
    [
        ("a.md", "`Documents`", True),
        ("a.md", "`Documents` also", True),
        ("a.rst", ":class:`Documents`", True),
        ("a.md", "*Documents*", True),
        ("a.md", "`Document`", False),
        ("a.md", "`Process`", False),
        ("a.md", "`get_items()`", False),
    ],
)
def test_the_verb_after_a_plural_name_gets_no_fix(name, subject, is_doubted):
    text = f"Our {subject} have inheritance.\n"
    (finding,) = correct(text, name, [(" have ", " has ")], ["min_confidence=0.1"]).findings
    assert ("plural" in finding.repair.unproved) == is_doubted


@pytest.mark.parametrize(("start", "is_doubted"), [("Now Pods", True), ("Pods", False)])
def test_a_capital_marks_a_name_only_after_the_first_word(start, is_doubted):
    text = f"{start} is ready.\n"
    (finding,) = correct(text, "a.md", [(" is ", " are ")], ["min_confidence=0.1"]).findings
    assert ("plural" in finding.repair.unproved) == is_doubted


@pytest.mark.parametrize(
    ("first", "expected"), [("Network", "The network"), ("QuerySet", "The QuerySet")]
)
def test_an_article_at_the_start_takes_only_a_capital_that_comes_from_the_place(first, expected):
    offers = [(first, f"The {first[0].lower()}{first[1:]}")]
    overrides = ["min_confidence=0.1", "passes=1"]
    result = correct(f"{first} also supports this.\n", "a.md", offers, overrides)
    assert result.text == f"{expected} also supports this.\n"
