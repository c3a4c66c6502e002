"""What qualifies a claim and is easily dropped: its `reason`, `condition` or `detail`."""

from collections.abc import Iterator

from sieve.judging.extras.comparison import Comparison, gained_figures
from sieve.judging.extras.sentence import Sentence, has_figure

_ASIDE_OPENERS = (":", ";", "(", "—", "–", "-", "--", ".")
_OTHER_KINDS = ("condition.marker", "condition.expiry", "attribution.source", "attribution.says")
_BOUNDS = ("before", "after", "within", "outside", "inside", "under", "over", "above", "below")
_SETTINGS = (
    "in",
    "on",
    "at",
    "for",
    "with",
    "without",
    "through",
    "between",
    "once",
    "where",
)
_LONGEST_BARE_FACT = 12
_TRAILING = ("only", "solely", "exclusively")


def find_reason(comparison: Comparison) -> Iterator[range]:
    """Yield the causes and purposes without which the text carries the claim."""
    claim = comparison.claim
    explained = comparison.is_aligned and any(_marked(comparison.other))
    for span in _marked(claim):
        stands_in = (explained and comparison.spare(span) > 0) or not comparison.claim.keys(span)
        if comparison.rest_is_held(span) and not stands_in and comparison.lacks(span):
            yield span
    # Without a marker, only a clean cut shows that the words explained the rest.
    for span in _unmarked(claim):
        if comparison.is_cut(span) and comparison.lacks(span):
            yield span


def _marked(sentence: Sentence) -> Iterator[range]:
    for marker in sentence.find("reason.marker"):
        if sentence.word(marker.start) == "due" and sentence.word(marker.stop) == "be":
            continue
        is_whole = sentence.word(marker[-1]) in ("reason", "reasons", "sake", "purposes", "benefit")
        closed = is_whole and sentence.word(marker.start) == "for"
        yield marker if closed else sentence.governed(marker)
    for span in sentence.find("reason.consequence"):
        if span.start > 0:
            yield range(span.start - (sentence.word(span.start - 1) in ",;"))
    for at in sentence.whole:
        if _opens_reason(sentence, at):
            yield sentence.governed(range(at, at + 1))


def _opens_reason(sentence: Sentence, at: int) -> bool:
    """Whether a word of many uses opens a cause or a purpose here."""
    rest = sentence.onward(range(at, at + 1))
    has_subject = sentence.is_a(at + 1, "subject", "determiner")
    match sentence.words[at]:
        case "since":
            dated = sentence.is_a(at + 1, "detail.month", "detail.weekday", "detail.label")
            timed = sentence.word(at + 1) in ("then", "last") or sentence.word(at + 1)[0].isdigit()
            return len(rest) > 3 and not dated and not timed
        case "as":
            reports = sentence.has("attribution.says", "attribution.shows", within=rest)
            return sentence.opens_clause(at) and has_subject and len(rest) > 3 and not reports
        case "so":
            enables = sentence.has("modal", "negation", within=rest)
            return enables or (has_subject and not sentence.opens_clause(at))
        case "to":
            return sentence.opens_clause(at) and sentence.is_a(at + 1, "verb")
        case "for":
            return sentence.has("reason.aim", within=rest[:3])
    return False


def _unmarked(sentence: Sentence) -> Iterator[range]:
    for at, word in enumerate(sentence.words[:-1]):
        if word in (*_ASIDE_OPENERS, ","):
            yield from _explaining_aside(sentence, at)
        elif _may_explain(sentence, rest := sentence.onward(range(at, at + 1))):
            yield rest


def _may_explain(sentence: Sentence, span: range) -> bool:
    """Whether a phrase that hangs on a small word could give a cause or a purpose."""
    at = span.start
    match sentence.words[at]:
        case "to":
            # In `plans to sell` the verb is what is planned, and no purpose.
            planned = sentence.has("certainty.intent", "certainty.guess", within=range(at - 2, at))
            return sentence.is_a(at + 1, "verb") and len(span) > 2 and not planned
        case "as" | "so" | "since":
            return len(span) > 3
        case "for":
            return not sentence.is_rule and _names_an_end(sentence, span)
        case "after" | "following" | "over":
            timed = sentence.has("detail.unit", within=span)
            return sentence.tells_past and len(span) > 2 and not timed
    return False


def _explaining_aside(sentence: Sentence, at: int) -> Iterator[range]:
    """Yield either side of a break, where it could say why the other side is so."""
    head, tail = range(at), sentence.clause(at + 1)
    announces = sentence.quote(head).isupper() or sentence.word(0) in ("this", "that", "here")
    if sentence.words[at] == ":" and announces:
        return
    for aside, main in ((tail, head), (head, tail)):
        if len(sentence.keys(aside)) < 2 or sentence.has(*_OTHER_KINDS, within=aside[:1]):
            continue
        if has_figure(sentence, aside[:2]):
            continue
        has_stake = sentence.has("reason.stake", "negation", within=aside)
        chosen = sentence.is_rule or sentence.has("reason.choice", within=main)
        if sentence.words[at] != ",":
            explains = has_stake or (aside is tail and (chosen or _is_clause(sentence, aside)))
        else:
            opener = sentence.word(aside.start)
            participle = any(sentence.word(at).endswith("ing") for at in aside[:2])
            dependent = opener in ("which", "who", "with", "it", "they") or participle
            # What stands before a comma and is neither a setting nor a speaker explains.
            framed = sentence.is_a(0, "preposition", "conjunction", "determiner", "subject", "verb")
            fronted = aside is head and not framed and sentence.is_a(1, "preposition")
            explains = fronted or (dependent and (has_stake or chosen))
        if explains:
            yield aside


def _names_an_end(sentence: Sentence, span: range) -> bool:
    """Whether a `for` brings in a use or an occasion, rather than a person or a time."""
    timed = sentence.has("detail.unit", "detail.weekday", "detail.month", within=span)
    personal = sentence.has("object", within=span) or any(map(sentence.is_capitalised, span[1:]))
    return not timed and not personal


def _is_clause(sentence: Sentence, span: range) -> bool:
    return len(span) > 2 and (
        sentence.is_a(span.start, "subject", "determiner")
        or sentence.has("be", "have", "modal", within=span)
    )


def find_condition(comparison: Comparison) -> Iterator[range]:
    """Yield the limits without which the text carries the claim."""
    claim = comparison.claim
    limited = comparison.text_has("condition.marker", "condition.expiry", "condition.paraphrase")
    for marker in claim.find("condition.marker", "condition.expiry"):
        if claim.word(marker.start) == "once" and claim.is_a(marker.stop, "detail.unit"):
            continue
        span = _extent(claim, marker)
        if not comparison.rest_is_held(span) or (limited and comparison.spare(span) > 0):
            continue
        if comparison.lacks(span) and not comparison.text_says(span):
            yield span
    # A bare preposition limits a claim only if that is all that the text leaves out.
    for span in _scopes(claim):
        if limited and comparison.spare(span) > 0:
            continue
        if comparison.is_cut(span) and comparison.lacks(span) and claim.keys(span):
            yield span


def _extent(sentence: Sentence, marker: range) -> range:
    """Return a marker with the words that it governs."""
    if marker in sentence.find("condition.expiry"):
        return marker
    clause = sentence.clause(marker.start)
    if sentence.words[marker.start] in _TRAILING and marker.stop == clause.stop:
        links = [at for at in clause if sentence.is_a(at, "preposition")]
        return range(links[-1] if links else clause.start, marker.stop)
    return sentence.governed(marker)


def _scopes(sentence: Sentence) -> Iterator[range]:
    """Yield the phrases that bound a rule or a habit; a report of the past has none."""
    if sentence.tells_past and not sentence.is_rule:
        return
    for at, word in enumerate(sentence.words):
        restricts = word in ("who", "that", "whose", "as") and not sentence.opens_clause(at)
        if restricts and sentence.is_rule:
            yield sentence.onward(range(at, at + 1))
        if word not in (*_BOUNDS, *_SETTINGS) or sentence.has(
            "detail.value", within=range(at, at + 1)
        ):
            continue
        span = sentence.governed(range(at, at + 1))
        sets_scene = sentence.opens_clause(at) or sentence.has("condition.setting", within=span)
        is_bare_fact = _is_bare_fact(sentence) and word in ("in", "on", "at", "for")
        bounds = word in _BOUNDS or (is_bare_fact and not has_figure(sentence, span))
        if sets_scene or sentence.is_rule or bounds:
            yield span


def _is_bare_fact(sentence: Sentence) -> bool:
    return len(sentence.words) <= _LONGEST_BARE_FACT and sentence.word(0) not in (
        "it",
        "this",
        "that",
    )


def find_detail(comparison: Comparison) -> Iterator[range]:
    """Yield the figures without which the text carries the claim."""
    claim = comparison.claim
    if not comparison.is_aligned:
        return
    for span, _ in gained_figures(comparison):
        is_numeral = claim.word(span.start)[0].isdigit()
        is_place_in_log = is_numeral and claim.is_a(span.start - 1, "detail.counter")
        if not is_place_in_log and comparison.rest_is_held(span):
            yield span
