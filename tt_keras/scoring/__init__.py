"""Metrics and baselines. No TensorFlow.

**MaxMatch** is written from Dahlmeier and Ng's paper (2012), and shares no code with their scorer.
Of all cheapest alignments of the source with the output, it reads the one whose edits agree most
with an annotator's. Each sentence is judged by the annotator who gives the best score so far. The
defaults are those of CoNLL-2014. It can flatter a system that garbles its input, so `tt-evaluate`
warns if more than a tenth of the outputs keep less than half of their source's tokens. `correct
sentences edited` counts among those that no annotator changed.

An M2 file is read as the official scorer reads it. It may be gzipped, its `I` lines are passed
over, and so is an edit that lies outside its sentence. Sentences are tokenised, one a line. A blank
line is an empty output, unless the file fits only without its blank lines. Files of unequal length
are refused. So is a sentence of more than 10,000 tokens, or one whose alignments pass through a
million places.

Code is scored over the lexer's tokens, with slots for names, and each good version is an annotator.
Its edits are the fewest runs of changed tokens among the shortest alignments. Other trees are
scored over their leaves.

**Top 1, 5 and 10** come from one search, whose beam is widened to the largest number in `--top`. A
paper may use a beam of its own for each number. An export's beam is fixed, so it gives no figure
past that. `--top=` leaves out these figures and BLEU, and saves the search.

**BLEU** is sacrebleu's corpus BLEU over the trees' tokens, for the inputs that need a change. A
parser may split what a corpus counts as one token, such as `java.lang.String`. A dropped pair
counts as left unchanged.

**GLEU** is the mean over 500 draws of one reference a sentence.

**Intervals** come from 1,000 seeded resamples: of families where the data has them, or else of
inputs. A figure by family is the mean of the families' shares, so that large ones do not dominate.
`--by=type` gives only recall, since a wrong edit has no type.
"""
