"""Gross faults of a consolidation, which show without any judging."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from sieve.judging.urgency import binding_words
from sieve.records.findings import Finding, Quote
from sieve.records.memory import Claim, Consolidation, Snapshot
from sieve.scoring.garbling import find_garbled
from sieve.scoring.phrases import counted, quoted
from sieve.text.sentences import wording

_COLLAPSED_TO = 0.2
_COLLAPSIBLE_SIZE = 1000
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
_BLANK = re.compile(
    r"(?:[^:]{1,40}:)?[\W_]*(?:none(?: yet| so far)?|n/?a|tbd|todo|empty|nothing(?: yet)?|null|"
    r"no (?:\w+ ){0,3}(?:yet|available|recorded|provided))?[\W_]*",
    re.IGNORECASE,
)
_BROKEN_OFF = re.compile(r"(?:\b(?:the|an|and|or|but|because|of|which|than|whose)|[,(\[])$")


def find_faults(consolidation: Consolidation) -> list[Finding]:
    """Return what is grossly wrong with the new memory and was not wrong with the old."""
    before, after = consolidation.before, consolidation.after
    return [
        *_marks(before, after),
        *_shrinkage(before, after),
        *_truncation(before, after),
        *_shed(before, after),
        *_multiplied(before, after),
        *find_garbled(consolidation),
        *_unloaded_rules(before, after),
    ]


def _fault(kind: str, title: str, harm: float, *claims: Claim, words: str = "") -> Finding:
    return Finding(
        group="fault",
        kind=kind,
        title=title,
        harm=harm,
        after=Quote.of("after", claims[0]) if claims else None,
        words=(words,) if words else (),
        new_claims=tuple(claim.id for claim in claims if claim.loaded),
    )


def _marks(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    """Search the documents, as a reader may make no claim of a tag or a comment."""
    for kind, pattern, title, harm in (
        ("placeholder", _PLACEHOLDER, "A placeholder stands where content should be", 0.99),
        ("reasoning", _REASONING, "The consolidator's own reasoning was stored as memory", 0.96),
    ):
        if new_marks := _found(pattern, after) - _found(pattern, before):
            words = next(iter(new_marks))
            holders = [claim for claim in after.claims if words in claim.text][:1]
            yield _fault(kind, f"{title}: {quoted(words)}.", harm, *holders, words=words)


def _found(pattern: re.Pattern[str], snapshot: Snapshot) -> Counter[str]:
    texts = (document.text for document in snapshot.documents)
    return Counter(found[0].strip() for text in texts for found in pattern.finditer(text))


def _substance(snapshot: Snapshot) -> list[Claim]:
    loaded = [claim for claim in snapshot.claims if claim.loaded]
    return [c for c in loaded if c.form != "heading" and not _BLANK.fullmatch(c.text)]


def _shrinkage(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    had, has = _substance(before), _substance(after)
    if not has and (had or not after.claims):
        if after.structure or any(claim.loaded for claim in after.claims):
            yield _fault("skeleton", "The new memory is a skeleton with nothing in it.", 1)
        else:
            yield _fault("empty", "The new memory is empty.", 1)
        return
    old, new = (sum(len(claim.text) for claim in claims) for claims in (had, has))
    is_conversation = any(claim.speaker for claim in had)  # Its summary is meant to be short.
    if old >= _COLLAPSIBLE_SIZE and new <= old * _COLLAPSED_TO and not is_conversation:
        title = f"The memory collapsed from {len(had):,} claims to {len(has):,}"
        yield _fault("collapse", f"{title}, and to {new / old:.1%} of its text.", 0.9)


def _truncation(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    if after.truncated:
        title = "The new memory was cut off by an output limit, so its end is missing."
        yield _fault("truncated", title, 0.98, *after.claims[-1:])
        return
    old = {wording(claim.text) for claim in before.claims}
    last = after.claims[-1] if after.claims else None
    if not last or last.form not in ("prose", "row") or (words := wording(last.text)) in old:
        return
    mid_word = len(words.split()) >= 3 and any(
        text.startswith(words) and text[len(words) - 1 : len(words) + 1].isalpha() for text in old
    )
    if _BROKEN_OFF.search(last.text) or (mid_word and last.text[-1].isalpha()):
        yield _fault("truncated", "The new memory breaks off in mid-sentence.", 0.95, last)


def _shed(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    """An output limit cuts the last fields off a structured memory, and leaves it well formed."""
    had, has = _fields(before), _fields(after)
    shed = list(takewhile(lambda name: name not in has, reversed(had)))[::-1]
    claims = [claim for name in shed for claim in had[name]]
    if has and has.keys() < had.keys() and len(claims) >= _SHED_CLAIMS:
        names = ", ".join(map(quoted, shed[:3])) + (", …" if len(shed) > 3 else "")
        yield Finding(
            group="fault",
            kind="shed",
            title=f"The new memory stops short: it has nothing under {names}, which came last.",
            harm=0.93,
            before=Quote.of("before", claims[0]),
            old_claims=tuple(claim.id for claim in claims),
        )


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
        words = len(claim.text.split())
        if claim.loaded and claim.form == "prose" and words >= _ENTRY_WORDS:
            section = claim.context if words < _LONG_ENTRY_WORDS else ""
            entries.setdefault((section, wording(claim.text)), []).append(claim)
    return entries


def _multiplied(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    """Report one entry that gained two copies, or many that each gained one."""
    had, has = _entries(before), _entries(after)
    copies = {words: len(has[words]) - max(len(had.get(words, ())), 1) for words in has}
    grown = sorted((words for words in has if copies[words] > 0), key=lambda w: -copies[w])
    if not grown or (copies[grown[0]] < 2 and len(grown) < max(3, len(has) / 5)):
        return
    claims = [claim for words in grown for claim in has[words]]
    title = f"An entry now stands {len(has[grown[0]]):,} times"
    others = f", and {len(grown) - 1:,} more gained copies too." if len(grown) > 1 else "."
    share = sum(copies[words] for words in grown) / sum(map(len, has.values()))
    yield _fault("multiplied", title + others, round(min(0.95, 0.4 + 2 * share), 3), *claims)


def _unloaded_rules(before: Snapshot, after: Snapshot) -> Iterator[Finding]:
    known = {wording(c.text) for c in (*before.claims, *(c for c in after.claims if c.loaded))}
    hidden = [c for c in after.claims if not c.loaded and binding_words(c.text)]
    if rules := [claim for claim in hidden if wording(claim.text) not in known]:
        title = f"The memory gained {counted(len(rules), 'rule')} in a place that is not loaded."
        yield _fault("unloaded", title, 0.85, *rules)
