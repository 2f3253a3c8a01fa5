"""What a model without a judge makes of its search's list."""

from helpers import prose_decoder

from tt_keras import Corrector
from tt_keras.checkers.preferences import Preferences


def corrector(*offers, **preferences):
    decoder = prose_decoder(*offers, overrides=["judge=", "vote=false", "passes=1"])
    return Corrector(decoder, preferences=Preferences(**preferences))


def test_a_sentence_has_one_finding_without_the_changes_that_the_user_has_ruled_out():
    text, offer = "It are a seperate room.", (" are ", " is ")
    found = corrector(offer).correct(text)
    assert (found.text, len(found.findings)) == ("It is a separate room.", 1)
    silenced = corrector(offer, silenced=frozenset(["spelling"]))
    assert silenced.correct(text).text == "It is a seperate room."


def test_a_heading_gets_no_article_though_a_paragraph_does():
    found = corrector(("compiler", "the compiler")).correct("# Run compiler\n\nRun compiler.\n")
    assert found.text == "# Run compiler\n\nRun the compiler.\n"


def test_rivals_are_alternatives_above_the_threshold_and_doubtful_below_it():
    rivals = corrector((" are ", " is "), (" are ", " was "))

    def listed(findings):
        (finding,) = findings
        return [x.edits[0].replacement for x in (finding.repair, *finding.alternatives)]

    (above,) = rivals.correct_all(["It are here."], min_confidence=0.4, listing="all")
    assert (listed(above.findings), above.doubtful) == (["is", "was"], [])
    (below,) = rivals.correct_all(["It are here."], min_confidence=0.6, listing="all")
    assert (below.findings, listed(below.doubtful)) == ([], ["is", "was"])
