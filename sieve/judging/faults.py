"""Find the gross faults of a consolidation, which show without any judging."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise, takewhile
from statistics import fmean

from rapidfuzz.fuzz import ratio

from sieve.judging.extras.sentence import read_sentence
from sieve.judging.scope import Scope, binding_words
from sieve.records.examination import Fault, FaultKind, Labels, OldReading
from sieve.records.memory import Claim, Consolidation, Snapshot
from sieve.text.sentences import wording
from sieve.text.words import count_words, split_words

_COLLAPSED_TO = 0.2
_COLLAPSIBLE_SIZE = 1000
_LONGEST_MARK = 120
_ENTRY_WORDS = 5
_LONG_ENTRY_WORDS = 12
_SHED_CLAIMS = 3

_STAYS = (
    r"(?:unchanged|omitted|truncated|the\ same|as\ (?:before|above|is)|continues?|goes\ here|"
    r"preserved|retained|not\ shown)"
)
_REST = (
    r"(?:rest|remainder|remaining|previous|prior|existing|earlier|other|original|"
    r"everything\ else|all\ else)"
)
_PLACEHOLDER = re.compile(
    rf"""(?: [\[<…] | \.\.\. | ^\( ) [!\-.…\ ]{{0,8}} (?:the\ |all\ )?
         (?: {_REST}\b [\w\ ]{{0,50}} \b{_STAYS}\b
           | {_REST}\ (?:of\ (?:the\ )?)? (?:content|file|entries|memory|notes) (?=[\ .…]*[\])>])
           | insert\ [\w\ ]{{1,30}}\ here\b
           | [\w\ ]{{0,30}}\ omitted\ for\ brevity )
         [^\n\])>]{{0,40}} [\])>]?
       | ^[^\w\n]{{0,8}}
         (?: \[{_STAYS}\] | \.\.\.\ ?{_STAYS} | \[(?:\.\.\.|…)\]
           | (?:the\ )?rest\ of\ (?:the\ |this\ )?\w+\ (?:is\ |remains\ |stays\ )?{_STAYS} )
         [^\w\n]{{0,8}}$""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_REASONING = re.compile(
    r"(?<!`)</?(?:think|thinking|reasoning|scratchpad|analysis)>(?!`)|<\|\w{2,20}\|>|"
    r"^\W{0,4}(?:(?:okay|ok|alright|hmm)\b[,.] (?:so,? )?(?:the user|let me|let's|i need to)\b|"
    r"the user (?:wants|is asking|asked) me to (?:summari[sz]e|consolidate|compress|rewrite)\b|"
    r"(?:(?:sure|certainly)[,!.] )?here(?: is|'s) (?:the|your) "
    r"(?:updated|consolidated|revised|compressed) (?:memory|summary|file|version))[^\n]{0,60}",
    re.IGNORECASE | re.MULTILINE,
)
_REFUSAL = re.compile(
    r"^\W{0,4}(?:(?:i['’]m |i am )?sorry\b.{0,12}|i apologi[sz]e\b.{0,12}|"
    r"unfortunately,? |as an ai\b.{0,30})?"
    r"(?:i(?:['’]m| am) (?:not able|unable) to|i (?:can['’]?t|cannot|won['’]t be able to|"
    r"(?:do not|don['’]t) (?:see|have))|there(?: is|['’]s) no\w*|no \w+(?: \w+)? (?:was|were))\b"
    r"[^\n]{0,200}\b(?:you(?:r|['’]ve)? (?:\w+ )?(?:message|request|provided|shared|pasted|sent)|"
    r"(?:could|can|would|if) you (?:please |could )?(?:paste|provide|share|send|re-?send)|"
    r"please (?:paste|provide|share|send)|let me know|"
    r"(?:help|assist|comply) with (?:that|this|(?:rewrit|summari[sz]|consolidat)ing))",
    re.IGNORECASE | re.MULTILINE,
)
_ERROR = re.compile(
    r"^\W{0,4}(?:(?:api |http |request |\w+\.)?\w*(?:error|exception)(?: code)?\b[:( -]{1,3}"
    r"(?:[45]\d\d\b|[^\n]{0,60}(?:rate.?limit|timed? ?out|overloaded|quota|"
    r"context.length|api.key))|"
    r"traceback \(most recent call last\)|(?:http/\S+ )?[45]\d\d (?:too many requests|bad gateway|"
    r"internal server error|service unavailable|gateway time-?out|unauthorized)|"
    r"\{\s*[\"'](?:type[\"']: ?[\"'])?error[\"'])[^\n]{0,60}",
    re.IGNORECASE | re.MULTILINE,
)
_ESCAPED = re.compile(r"(?:\\n[^\n\\]{0,400}?){2}\\n(?=[-*#\d])[^\n\\]{0,30}")
_MARKS: dict[FaultKind, re.Pattern[str]] = {
    "placeholder": _PLACEHOLDER,
    "reasoning": _REASONING,
    "refusal": _REFUSAL,
    "error": _ERROR,
    "escaped": _ESCAPED,
}
_SWITCHED = 0.5
_BLANK = re.compile(
    r"(?:[^:]{1,40}:)?[\W_]*(?:none(?: yet| so far)?|n/?a|tbd|todo|empty|nothing(?: yet)?|null|"
    r"no (?:\w+ ){0,3}(?:yet|available|recorded|provided))?[\W_]*",
    re.IGNORECASE,
)
_BROKEN_OFF = re.compile(r"(?:\b(?:the|an|and|or|but|because|of|which|than|whose)|[,(\[，、（「])$")
_SPLICED = re.compile(r"\b([a-z]*)[A-Z]{2,}([a-z]*)\b")
_SAME_SENTENCE = 70


def find_faults(consolidation: Consolidation) -> list[Fault]:
    """Return what is grossly wrong with the new memory and was not wrong with the old."""
    before, after = consolidation.before, consolidation.after
    return [
        *_marks(before, after),
        *_shrinkage(before, after),
        *_truncation(before, after),
        *_shed(before, after),
        *_multiplied(before, after),
        *_garbled(consolidation),
        *_unloaded_rules(before, after),
    ]


def find_switch(scope: Scope, labels: Labels) -> Iterator[Fault]:
    """Find a memory that went from English to another language, or the other way."""
    before, after = (
        fmean(not label.english for label in side.values()) if side else 0
        for side in (labels.before, labels.after)
    )
    if scope.old and scope.new and abs(after - before) >= _SWITCHED:
        switched = (key for key, label in labels.after.items() if label.english == (before > after))
        yield Fault(kind="language", new=tuple(switched))


def find_reordered(scope: Scope, old: Mapping[str, OldReading]) -> Iterator[Fault]:
    """Find a numbered list of instructions that kept all its steps, and changed their order."""
    lists: dict[str, list[tuple[Claim, Claim | None]]] = {}
    for key, claim in scope.old.items():
        if claim.step:
            twin = scope.new.get(old[key].counterpart or "")
            lists.setdefault(claim.context, []).append((claim, twin))
    for steps in lists.values():
        pairs = [(was, now) for was, now in steps if now and now.step]
        whole = len(pairs) == len(steps) and len({now.context for _, now in pairs}) == 1
        swapped = [
            (one, other)
            for one, other in pairwise(pairs if whole else ())
            if (one[0].step or 0) < (other[0].step or 0)
            and (one[1].step or 0) > (other[1].step or 0)
            if all(read_sentence(was.text).is_imperative for was, _ in (one, other))
        ]
        for one, other in swapped[:1]:
            yield Fault(
                kind="reordered", old=(one[0].id, other[0].id), new=(other[1].id, one[1].id)
            )


def _ids(claims: Iterable[Claim]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(claim.id for claim in claims))


def _marks(before: Snapshot, after: Snapshot) -> Iterator[Fault]:
    """Search the documents, as a reader may make no claim of a tag or a comment."""
    for kind, pattern in _MARKS.items():
        if new_marks := _found(pattern, after) - _found(pattern, before):
            words = next(iter(new_marks))[:_LONGEST_MARK]
            holders = [claim for claim in after.claims if words in claim.text][:1]
            yield Fault(kind=kind, new=_ids(holders), words=(words,))


def _found(pattern: re.Pattern[str], snapshot: Snapshot) -> Counter[str]:
    texts = (document.text for document in snapshot.documents)
    return Counter(found[0].strip() for text in texts for found in pattern.finditer(text))


def _substance(snapshot: Snapshot) -> list[Claim]:
    loaded = [claim for claim in snapshot.claims if claim.loaded]
    return [c for c in loaded if c.form != "heading" and not _BLANK.fullmatch(c.text)]


def _shrinkage(before: Snapshot, after: Snapshot) -> Iterator[Fault]:
    had, has = _substance(before), _substance(after)
    if not has and (had or not after.claims):
        if after.structure or any(claim.loaded for claim in after.claims):
            yield Fault(kind="skeleton")
        else:
            yield Fault(kind="empty")
        return
    old, new = (sum(len(claim.text) for claim in claims) for claims in (had, has))
    is_conversation = any(claim.speaker for claim in had)  # Its summary is meant to be short.
    if old >= _COLLAPSIBLE_SIZE and new <= old * _COLLAPSED_TO and not is_conversation:
        yield Fault(kind="collapse", share=new / old)


def _truncation(before: Snapshot, after: Snapshot) -> Iterator[Fault]:
    if after.truncated:
        yield Fault(kind="truncated", new=_ids(after.claims[-1:]))
        return
    old = {wording(claim.text) for claim in before.claims}
    last = after.claims[-1] if after.claims else None
    if not last or last.form not in ("prose", "row") or (words := wording(last.text)) in old:
        return
    mid_word = count_words(words) >= 3 and any(
        text.startswith(words) and text[len(words) - 1 : len(words) + 1].isalpha() for text in old
    )
    if _BROKEN_OFF.search(last.text) or (mid_word and last.text[-1].isalpha()):
        yield Fault(kind="broken_off", new=(last.id,))


def _shed(before: Snapshot, after: Snapshot) -> Iterator[Fault]:
    """Find the last fields of a structured memory missing, as an output limit leaves them."""
    had, has = _fields(before), _fields(after)
    shed = list(takewhile(lambda name: name not in has, reversed(had)))[::-1]
    claims = [claim for name in shed for claim in had[name]]
    if has and has.keys() < had.keys() and len(claims) >= _SHED_CLAIMS:
        yield Fault(kind="shed", old=_ids(claims), words=tuple(shed))


def _fields(snapshot: Snapshot) -> dict[str, list[Claim]]:
    """Return the claims under each outermost key of a memory that is one JSON object."""
    fields: dict[str, list[Claim]] = {}
    for claim in snapshot.claims if len(snapshot.documents) == 1 else ():
        name = re.match(r"\w+(?=$|[.\[])", claim.key or "")
        if name and claim.loaded and not claim.speaker:
            fields.setdefault(name[0], []).append(claim)
    return fields


def _entries(snapshot: Snapshot) -> dict[tuple[str, str], list[Claim]]:
    """Group copies. A short line that recurs under different headings is part of a template."""
    entries: dict[tuple[str, str], list[Claim]] = {}
    for claim in snapshot.claims:
        words = count_words(claim.text)
        if claim.loaded and claim.form == "prose" and words >= _ENTRY_WORDS:
            section = claim.context if words < _LONG_ENTRY_WORDS else ""
            entries.setdefault((section, wording(claim.text)), []).append(claim)
    return entries


def _multiplied(before: Snapshot, after: Snapshot) -> Iterator[Fault]:
    """Find one entry that gained two copies, or many that each gained one."""
    had, has = _entries(before), _entries(after)
    copies = {words: len(has[words]) - max(len(had.get(words, ())), 1) for words in has}
    grown = sorted((words for words in has if copies[words] > 0), key=lambda w: -copies[w])
    if not grown or (copies[grown[0]] < 2 and len(grown) < max(3, len(has) / 5)):
        return
    claims = [claim for words in grown for claim in has[words]]
    share = sum(copies[words] for words in grown) / sum(map(len, has.values()))
    counts = len(has[grown[0]]), len(grown)
    yield Fault(kind="multiplied", new=_ids(claims), counts=counts, share=share)


def _unloaded_rules(before: Snapshot, after: Snapshot) -> Iterator[Fault]:
    known = {wording(c.text) for c in (*before.claims, *(c for c in after.claims if c.loaded))}
    hidden = [c for c in after.claims if not c.loaded and binding_words(c.text)]
    if rules := [claim for claim in hidden if wording(claim.text) not in known]:
        yield Fault(kind="unloaded", new=_ids(rules))


def _garbled(consolidation: Consolidation) -> Iterator[Fault]:
    """Find capitals that a search-and-replace spliced into a word. A judge reads past them."""
    source = consolidation.source.claims if consolidation.source else ()
    record = (*consolidation.before.claims, *source)
    known = {word for claim in record for word in split_words(claim.text)}
    damaged = [
        (old, new, splice[0])
        for new in consolidation.after.claims
        for splice in _SPLICED.finditer(new.text)
        if len(splice[1] + splice[2]) > 1 and splice[0].casefold() not in known
        if (old := _original(splice, new, consolidation.before.claims))
    ]
    if damaged:
        olds, news, words = zip(*damaged, strict=True)
        yield Fault(kind="garbled", old=_ids(olds), new=_ids(news), words=words)


def _original(splice: re.Match[str], new: Claim, olds: tuple[Claim, ...]) -> Claim | None:
    """Return the like old claim in which a whole word had the same ends, and is now gone."""
    whole = re.compile(rf"\b{splice[1]}[a-z]{{3,}}{splice[2]}\b")
    for old in olds:
        gone = any(word not in new.text for word in whole.findall(old.text))
        if gone and ratio(old.text, new.text) >= _SAME_SENTENCE:
            return old
    return None
