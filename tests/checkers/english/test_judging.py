"""The shipped judge, behind a search that offers what each test tells it to."""

import pytest
from helpers import ROOT, prose_decoder

from tt_keras import Corrector, InputError
from tt_keras.checkers.english import lexicon, rules
from tt_keras.checkers.english.edit_filter import EditFilter
from tt_keras.checkers.english.judging import lexical
from tt_keras.checkers.english.judging.candidate_set import CandidateSet
from tt_keras.checkers.english.judging.ranking import ScoredEdit, chosen
from tt_keras.checkers.preferences import Preferences
from tt_keras.frontends.english import document, rewriting
from tt_keras.text.edits import apply_edits
from tt_keras.trees.results import Decoded
from tt_keras.trees.status import Status

INPUTS = ROOT / "tests/frontends/inputs"


def correct(text, *offers, **preferences):
    return Corrector(prose_decoder(*offers), preferences=Preferences(**preferences)).correct(text)


def test_each_edit_is_a_finding_that_can_be_made_alone():
    text = "We recieved the the letter, and it are definately long.\n"
    found = correct(text, (" are ", " is "), ("the the", "the"))
    assert found.text == "We received the letter, and it is definitely long.\n"
    repairs = [finding.repair for finding in found.findings]
    assert [x.rule.id for x in repairs] == ["spelling", "repeated-word", "agreement", "spelling"]
    assert apply_edits(text, repairs[2].edits) == text.replace("are", "is")
    assert repairs[2].message.endswith("subject. Replace `are` with `is`.")
    assert all(0.5 <= repair.confidence < 1 for repair in repairs)


@pytest.mark.parametrize(
    ("text", "written", "meant"),
    [
        ("The two teams work on {} branches.", "independant", "independent"),
        ("Its author was {} for the work.", "greatful", "grateful"),
        ("The old clients were {} removed.", "accidently", "accidentally"),
        ("The server {} answer in time.", "couldnt", "couldn't"),
    ],
)
def test_a_misspelling_that_sounds_right_is_corrected(text, written, meant):
    assert correct(text.format(written), (written, f"(+SPELL {written})")).text == text.format(
        meant
    )


@pytest.mark.parametrize(
    ("written", "meant", "expected"),
    [
        ("supercede", "supersede", True),
        ("fotograph", "photograph", True),
        ("comitee", "committee", True),
        ("keystore", "keystone", False),
        ("linter", "winter", False),
    ],
)
def test_a_misspelling_by_ear_keeps_its_consonants(written, meant, expected):
    assert lexicon.sounds_like(written, meant) == expected


@pytest.mark.parametrize(
    "word", ["initialiser", "uninitialised", "deserialisation", "serialisable"]
)
def test_a_british_ending_that_no_list_has_is_left_alone(word):
    text = f"We wrote about the {word} code.\n"
    assert correct(text, (word, f"(+SPELL {word})"), (word, word.replace("is", "iz"))).edits == []


@pytest.mark.parametrize(("written", "meant"), [("downsise", "downsize"), ("surprize", "surprise")])
def test_a_wrong_s_or_z_is_no_dialect(written, meant):
    assert rules.kind_of([written], (0, 1, (meant,)), frozenset()) == "spelling"


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("I read teh book", "I read the book", "spelling"),
        ("It is a apple", "It is an apple", "article"),
        ("They likes the park", "They like the park", "agreement"),
        ("We have wrote it", "We have written it", "verb-form"),
        ("I have two dog", "I have two dogs", "noun-number"),
        ("It is bigger then that", "It is bigger than that", "confused-word"),
        ("It depends of you", "It depends on you", "preposition"),
        ("However it works", "However , it works", "punctuation"),
        ("It is is so", "It is so", "repeated-word"),
        ("We met in paris", "We met in Paris", "capitalization"),
        ("It runs quick", "It runs quickly", "word-form"),
        ("I like the colour", "I like the color", "dialect"),
    ],
)
def test_a_change_is_named(old, new, rule):
    ((start, end, words),) = rewriting.changes(old.split(), new.split())
    verbs = rules.verbs_of(document.trees_of([old.split()])[0])
    assert rules.kind_of(old.split(), (start, end, tuple(words)), verbs) == rule


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Compile the TypeScipt files .", "Compile the TypeScript files ."),
        ("It prints two WArnings .", "It prints two Warnings ."),
        ("Wait at-least a day .", "Wait at least a day ."),
        ("Please setup the host .", "Please set up the host ."),
        ("It is a third party tool .", "It is a third-party tool ."),
        ("However it still works .", "However , it still works ."),
    ],
)
def test_a_sentences_own_words_suggest_the_correction(written, meant):
    words = written.split()
    assert meant.split() in [rewriting.applied(words, [x]) for x in lexical.of_words(words)]


@pytest.mark.parametrize(
    ("text", "old", "new", "meant"),
    [
        ("Join each spring with a comma .", "spring", "(+SPELL spring)", "each string with"),
        ("Its protecting is weak .", "protecting", "(+SPELL protecting)", "Its protection is"),
        ("Open a door and than leave .", " than", " the", "and then leave"),
        ("They might of known .", " of", " be", "might have known"),
        ("It will soon removed .", "removed", "the removed", "soon be removed"),
    ],
)
def test_where_the_search_doubts_a_word_other_words_are_tried(text, old, new, meant):
    (tree,) = document.trees_of([text.split()])

    def versions(decoded):
        candidates = CandidateSet(tree, decoded, EditFilter())
        return [
            " ".join(rewriting.applied(candidates.words, [change])) for change in candidates.changes
        ]

    (decoded,) = prose_decoder((old, new)).decode([tree])
    assert any(meant in version for version in versions(decoded))
    assert not any("?" in version for version in versions(decoded))
    assert len(versions(decoded)) > len(versions(Decoded(Status.OK, []))) + 1


@pytest.mark.parametrize("name", ["technical.md", "display_maths.md", "everyday.expected.md"])
def test_correct_text_gets_no_edit(name):
    assert correct((INPUTS / name).read_text()).edits == []


@pytest.mark.parametrize(
    ("words", "kind", "change", "rule"),
    [
        ("npm installs it .", "paragraph", (0, 1, ("Npm",)), "capitalization"),
        ("a compiler", "item", (0, 1, ("A",)), "capitalization"),
        ("Install compiler", "heading", (1, 1, ("the",)), "article"),
        ("It is not so .", "paragraph", (2, 3, ()), "extra-word"),
        ("We got your letter .", "paragraph", (2, 3, ("the",)), "word-choice"),
        ("Then we leave .", "paragraph", (1, 2, ("they",)), "word-choice"),
        ("It runs their loader .", "paragraph", (2, 3, ("his",)), "word-choice"),
        ("Anyone can mend them .", "paragraph", (3, 4, ("it",)), "word-choice"),
        ("Give 0 for none .", "paragraph", (3, 4, ("one",)), "confused-word"),
        ("Indented text too", "cell", (2, 3, ("to",)), "confused-word"),
        ("Use a <opaque> .", "paragraph", (1, 2, ("an",)), "article"),
        ("The committee have agreed .", "paragraph", (2, 3, ("has",)), "agreement"),
        ("Run kubelet .", "paragraph", (1, 2, ("Kubelet",)), "capitalization"),
        ("Tortoise is quick .", "paragraph", (0, 1, ("The", "tortoise")), "article"),
        ("Use the through model .", "paragraph", (2, 3, ()), "preposition"),
        ("Run the frobber .", "paragraph", (2, 3, ("robber",)), "spelling"),
        ("We have left .", "paragraph", (1, 2, ("'ve",)), "word-choice"),
        ("It does n't run .", "paragraph", (2, 3, ("not",)), "word-choice"),
    ],
)
def test_what_a_writer_is_free_to_do_is_never_changed(words, kind, change, rule):
    edit_filter = EditFilter(
        "frobber(); " * 3 + "Use Tortoise, or the Through model.",
        Preferences(words=frozenset(["kubelet"])),
    )
    assert not edit_filter.allows(words.split(), kind, change, rule)


@pytest.mark.parametrize(
    ("text", "offers", "expected"),
    [
        ("He run a shop.", [(" run", " ran"), (" run", " runs")], "He runs a shop."),
        ("The dogs has a ball.", [("dogs) (VP has", "dog) (VP have")], "The dogs have a ball."),
    ],
)
def test_of_two_corrections_the_one_that_keeps_the_meaning_is_made(text, offers, expected):
    assert correct(text, *offers, min_confidence=0.3).text == expected


@pytest.mark.parametrize(("verb", "rule"), [("gives", "agreement"), ("gave", "verb-form")])
def test_a_verb_is_corrected_before_its_subject_even_if_that_is_less_sure(verb, rule):
    subject, agreeing = (1, 2, ("neighbours",)), (2, 3, (verb,))
    (tree,) = document.trees_of(["My neighbour give us one .".split()])
    candidates = CandidateSet(tree, Decoded(Status.OK, []), EditFilter())
    candidates.kinds, candidates.nbest = (
        {subject: "noun-number", agreeing: rule},
        [({subject, agreeing}, 1.0)],
    )
    rated = [ScoredEdit(subject, "noun-number", 0.99), ScoredEdit(agreeing, rule, 0.9)]
    assert [edit.change for edit in chosen(candidates, rated, 0.4)] == [agreeing]
    # The subject stays even if the verb has to wait for the next pass.
    candidates.kinds[other := (4, 5, ("it",))] = "word-choice"
    candidates.nbest = [({subject, other}, 0.5), ({agreeing}, 0.5)]
    rated.insert(0, ScoredEdit(other, "word-choice", 1.0))
    assert [edit.change for edit in chosen(candidates, rated, 0.4)] == [other]


@pytest.mark.parametrize(
    ("written", "meant", "is_allowed"),
    [("manger", "manager", False), ("loose", "lose", True), ("form", "from", True)],
)
def test_a_word_that_a_document_keeps_using_is_no_slip_of_the_finger(written, meant, is_allowed):
    asked = ["A", written, "here", "."], "paragraph", (1, 2, (meant,)), "confused-word"
    assert EditFilter(f"{written} " * 2).allows(*asked)
    assert EditFilter(f"{written} " * 3).allows(*asked) == is_allowed


@pytest.mark.parametrize(
    "text", ["See [the recieved](mail.md) list.", "See [the list](a/mail.md) recieved today."]
)
def test_an_edit_beside_a_links_address_covers_its_word_alone(text):
    (edit,) = correct(text).edits
    assert (text[edit.start : edit.end], edit.replacement) == ("recieved", "received")


def test_a_sentence_in_another_language_is_not_read():
    text = "El programa guarda los archivos en una carpeta nueva. It is so."
    assert [x.leaves() for x in Corrector(prose_decoder()).trees(text)] == ["It is so .".split()]


def test_a_writers_preferences():
    text = "We recieved the the colour and the flavor.\n"

    def corrected(**preferences):
        return correct(text, ("the the", "the"), **preferences).text

    assert corrected() == "We received the colour and the flavor.\n"
    assert corrected(dialect="american") == "We received the color and the flavor.\n"
    assert corrected(dialect="british") == "We received the colour and the flavour.\n"
    assert corrected(silenced=frozenset(["spelling"])) == text.replace("the the", "the")
    assert corrected(words=frozenset(["Recieved"])) == text.replace("the the", "the")


@pytest.mark.parametrize(("named", "left"), [("spelling", 1), ("other", 0), ("article", 2)])
def test_a_comment_silences_a_rule_and_other_silences_all(named, left):
    text = f"We recieved the the letter. <!-- tt-correct: ignore[{named}] -->\n"
    assert len(correct(text, ("the the", "the")).findings) == left


def test_a_model_without_a_judge_corrects_whole_sentences():
    corrector = Corrector(prose_decoder((" are ", " is "), overrides=["judge="]))
    (finding,) = corrector.correct("It are here.").findings
    assert finding.repair.tree.leaves() == ["It", "is", "here", "."]


def test_a_file_that_is_no_judge_is_named(tmp_path):
    (tmp_path / "judge.npz").write_text("no")
    with pytest.raises(InputError, match=r"judge\.npz: not a judge"):
        Corrector(prose_decoder(overrides=[f"judge={tmp_path}/judge.npz"])).correct("Hello.")


@pytest.mark.parametrize(
    ("words", "rule"), [("And sync and async", "extra-word"), ("And and sync", "repeated-word")]
)
def test_a_dropped_first_word_is_repeated_only_if_it_comes_next(words, rule):
    words = words.split()
    assert rules.kind_of(words, (0, 2, (words[1].capitalize(),)), frozenset()) == rule
