"""Ask a model about many claims at once, and believe only what passes its checks."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from string import ascii_lowercase
from typing import TypeVar

from sieve.judging.checks import is_right, make_checks
from sieve.judging.model.requests import (
    GENRE_TOKENS,
    VERDICT_TOKENS,
    VerdictRequest,
    genre_prompt,
    read_genres,
    read_translations,
    translation_prompt,
)
from sieve.judging.model.search import other_languages, searched, size
from sieve.judging.versions import derive_version
from sieve.llm.budget import Budget
from sieve.llm.chat import open_chat
from sieve.llm.jobs import complete_all
from sieve.llm.journal import Journal
from sieve.llm.messages import ModelReply, Prompt
from sieve.records.judging import Item, JudgeInfo, Text, Verdict, unscored
from sieve.records.memory import Passage
from sieve.records.words import Genre
from sieve.system.paths import cache_home
from sieve.system.templates import render

T = TypeVar("T")
_Translations = dict[str, list[str]]

_FIRST, _SECOND = "first", "second"
"""The seeds of the two tries."""
_CHECKS = 2
_SURE_FROM = 0.8
_LEAST_ROOM = 1000
_SECOND_TRY_CLAIMS = 12
_GENRES_FOR_A_VERDICT, _FEWEST_NAMED = 4, 15
_TOO_LARGE = ("too_long", "truncated")
_UNTRANSLATED = "the model gave no translation to search a long text with"
_PROMPTS = ("system", "text", "claims", "genres", "translations")


@dataclass
class _Limits:
    """How much one request may hold. They shrink when a server cannot take that much."""

    claims: int = 60
    room: int = 120_000
    """For the text, in bytes."""

    def shrink(self, request: VerdictRequest, claims: int, status: str) -> bool:
        """Halve what was too large in a request, and tell whether anything could be."""
        items = list(request.items.values())
        text = size(items[0].text.passages[at] for at in request.shown)
        asked = size(item.claim for item in items) + 4 * VERDICT_TOKENS * len(items)
        can_cut = text > 2 * _LEAST_ROOM and len(request.shown) > 1
        if status == "too_long" and can_cut and (text > asked or claims == 1):
            self.room = min(self.room, text // 2)
            return True
        if status in _TOO_LARGE and claims > 1:
            self.claims = min(self.claims, claims // 2)
            return True
        return False


class ModelJudge:
    """A judge that any model can be. The same items always make the same requests."""

    def __init__(self, name: str, *, budget: Budget | None = None) -> None:
        self._name = name
        self._chat = open_chat(name, budget=budget)
        self._limits = _Limits()

    @cached_property
    def info(self) -> JudgeInfo:
        """The model, and a digest of the prompts and the code; never the server's address."""
        prompts = (render(f"prompts/judge_{name}.txt", lines=[""], present="") for name in _PROMPTS)
        digest = derive_version(__name__, "".join(prompts).encode())
        return JudgeInfo(
            name=self._name,
            version=f"{self._chat.server.model}+{digest}",
            multilingual=True,
            error_note="With one large model, 44 of 49 findings on real rewrites were true.",
        )

    def prepare(self) -> None:
        """Check the key and the server before a round depends on them."""
        self._chat.prepare()

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Yield a verdict for each item. One that goes wrong is tried again in a small group."""
        empty = (item for item in items if not item.text.passages)
        yield from (Verdict(id=item.id, support="absent", p_present=0) for item in empty)
        asked, failed = [item for item in items if item.text.passages], []
        for item, verdict in self._ask(asked, _FIRST, self._limits.claims):
            if verdict.support == "unscored":
                failed.append(item)
            else:
                yield verdict
        yield from (verdict for _, verdict in self._ask(failed, _SECOND, _SECOND_TRY_CLAIMS))

    def genres(self, claims: Sequence[Passage]) -> dict[Passage, Genre]:
        """Return the genre of each claim for which the model gives one."""
        most = _GENRES_FOR_A_VERDICT * self._limits.claims
        return self._about_each(claims, genre_prompt, read_genres, most, GENRE_TOKENS)

    def _about_each(
        self,
        claims: Sequence[Passage],
        prompt: Callable[[Mapping[str, Passage]], Prompt],
        read: Callable[[ModelReply], dict[str, T]],
        most: int,
        tokens: int,
        seed: str = "",
    ) -> dict[Passage, T]:
        """Ask something of each claim alone, in groups that are halved if they are too large."""
        named = _named(claims, [seed + claim.model_dump_json() for claim in claims])
        groups, answers = _even(list(named), most), dict[Passage, T]()
        while asked := groups:
            prompts, groups = [prompt({key: named[key] for key in each}) for each in asked], []
            for at, reply in self._complete(prompts, tokens * sum(map(len, asked))):
                group, given = asked[at], read(reply)
                answers |= {named[key]: given[key] for key in group if key in given}
                if reply.status in _TOO_LARGE and len(group) > _FEWEST_NAMED:
                    groups += [group[::2], group[1::2]]
        return answers

    def _translations(self, items: list[Item], seed: str) -> _Translations:
        """Put each claim into the other languages of a text that must be searched for it.

        One for which the model gives no translation gets an empty list.
        """
        by_languages = defaultdict(list)
        for alike in _by_text(items):
            for item in alike if size(alike[0].text.passages) > self._limits.room else ():
                if samples := other_languages(item):
                    by_languages[samples].append(item)
        translations: _Translations = {}
        for samples, own in by_languages.items():
            claims = list(dict.fromkeys(item.claim for item in own))
            prompt, most = partial(translation_prompt, samples=samples), self._limits.claims
            given = self._about_each(claims, prompt, read_translations, most, VERDICT_TOKENS, seed)
            translations |= {item.id: given.get(item.claim, []) for item in own}
        return translations

    def _ask(self, items: list[Item], seed: str, most: int) -> Iterator[tuple[Item, Verdict]]:
        """Ask about each item once, not counting the requests that were too large."""
        while items:
            translations = self._translations(items, seed)
            lacking = {key for key, given in translations.items() if not given}
            yield from ((i, unscored(i.id, _UNTRANSLATED)) for i in items if i.id in lacking)
            items = [item for item in items if item.id not in lacking]
            groups = self._plan(items, translations, most)
            planned = [_with_checks(group, shown, seed) for group, shown in groups]
            prompts = [request.prompt for request, _ in planned]
            tokens, items = VERDICT_TOKENS * len(items), []
            for at, reply in self._complete(prompts, tokens):
                request, known = planned[at]
                real = {key: item for key, item in request.items.items() if key not in known}
                if self._limits.shrink(request, len(real), reply.status):
                    items += real.values()
                    continue
                verdicts = request.read(reply)
                fooled = any(_is_wrong(verdicts[key], there) for key, there in known.items())
                for key, item in real.items():
                    failure = unscored(
                        item.id, "the model got a question with a known answer wrong"
                    )
                    yield item, failure if fooled else verdicts[key]

    def _plan(
        self, items: list[Item], translations: _Translations, most: int
    ) -> Iterator[tuple[list[Item], Sequence[int]]]:
        """Yield groups of items on one text, each with the passages to show."""
        for alike in _by_text(items):
            passages, room = alike[0].text.passages, self._limits.room
            for group in _even(alike, min(most, self._limits.claims)):
                if size(passages) <= room:
                    yield group, range(len(passages))
                else:
                    yield from searched(group, translations, room)

    def _complete(self, prompts: list[Prompt], tokens: int) -> Iterator[tuple[int, ModelReply]]:
        each = tokens // max(len(prompts), 1)
        return complete_all(self._chat, prompts, self._journal, answer_tokens=each)

    @cached_property
    def _journal(self) -> Journal:
        server = self._chat.server
        return Journal(cache_home() / "replies", f"{server.model}@{server.address}")


def _by_text(items: list[Item]) -> list[list[Item]]:
    by_text = defaultdict(list)
    for item in sorted(items, key=lambda item: _digest(item.id)):
        by_text[id(item.text), item.present].append(item)
    return list(by_text.values())


def _with_checks(
    items: list[Item], shown: Sequence[int], seed: str
) -> tuple[VerdictRequest, dict[str, bool]]:
    """Return a request, and for the id of each check in it whether the text carries the claim."""
    first = items[0]
    seen = Text(passages=tuple(first.text.passages[at] for at in shown))
    checks = make_checks(seen, _CHECKS, _digest(seed + first.id))
    asked: list[tuple[Item, bool | None]] = [(item, None) for item in items]
    asked += [(first.replace(claim=check.claim), check.carried) for check in checks]
    named = _named(asked, [f"{seed} {item.id} {there}" for item, there in asked])
    if seed != _FIRST and [*named] == [*_named(asked[:1], [f"{_FIRST} {first.id} None"])]:
        # A lone claim under its first id is the same request, which the journal would answer.
        return _with_checks(items, shown, f"{seed} again")
    request = VerdictRequest({key: item for key, (item, _) in named.items()}, shown)
    return request, {key: there for key, (_, there) in named.items() if there is not None}


def _is_wrong(verdict: Verdict, carried: bool) -> bool:
    """An answer that is missing says nothing of the others.

    A changed word can read as a slip of the pen, so to doubt such a check is to have seen it.
    """
    if not carried and (verdict.p_present or 0) < _SURE_FROM:
        return False
    return verdict.support != "unscored" and not is_right(verdict.support, carried=carried)


def _named(things: Sequence[T], seeds: Sequence[str]) -> Mapping[str, T]:
    """Shuffle things by their seeds, and name them by their new places."""
    digests = [_digest(seed) for seed in seeds]
    order = sorted(range(len(things)), key=digests.__getitem__)
    return {f"{place}{_letter(digests[at])}": things[at] for place, at in enumerate(order, 1)}


def _letter(digest: str) -> str:
    """Keep a claim's id from being taken for a passage's number."""
    return ascii_lowercase[int(digest, 16) % len(ascii_lowercase)]


def _even(things: list[T], most: int) -> list[list[T]]:
    """Split into the fewest groups of at most some size, all about as large."""
    count = math.ceil(len(things) / most)
    return [things[start::count] for start in range(count)]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
