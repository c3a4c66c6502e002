"""A judge that answers from a script, so that scoring can be tested apart from any model."""

from sieve.judging.examine import examine
from sieve.memory.read import read_text
from sieve.records.judging import Extra, JudgeInfo, Verdict
from sieve.records.memory import Consolidation
from sieve.scoring.audit import score

P_PRESENT = {"present": 0.95, "partial": 0.4, "unsure": 0.5, "unscored": None}


def says(support, *evidence, **extras):
    """One line of a script: the support, the evidence's words, and extras as kind=words."""
    return support, evidence, tuple(Extra(kind=kind, words=words) for kind, words in extras.items())


class ScriptedJudge:
    """Gives a claim the first of its lines whose evidence the text holds, and else `absent`."""

    def __init__(self, script=None, *, multilingual=False):
        self.info = JudgeInfo(name="scripted", version="1", multilingual=multilingual)
        self.script = script or {}
        self.batches = []

    @property
    def asked(self):
        return [item.claim.text for batch in self.batches for item in batch]

    def judge(self, items):
        self.batches.append(list(items))
        return map(self._verdict, items)

    def _verdict(self, item):
        lines = self.script.get(item.claim.text, [])
        texts = [passage.text for passage in item.text.passages] if lines else []
        for support, evidence, extras in lines if isinstance(lines, list) else [lines]:
            if all(words in texts for words in evidence):
                return Verdict(
                    id=item.id,
                    support=support,
                    p_present=P_PRESENT.get(support, 0.05),
                    evidence=tuple(map(texts.index, evidence)),
                    extras=extras,
                )
        return Verdict(id=item.id, support="absent", p_present=0.05, extras=())


def memory(content):
    """Read a Markdown or JSON string, or make a bullet of each sentence in a list."""
    text = content if isinstance(content, str) else "".join(f"- {line}\n" for line in content)
    return read_text(text, path="memory.json" if text.startswith("{") else "memory.md")


def step(before, after, source=None):
    return Consolidation(
        before=memory(before), after=memory(after), source=memory(source) if source else None
    )


def scored(consolidation, script=None, **options):
    return score(consolidation, examine(consolidation, ScriptedJudge(script), **options))


def audited(before, after, script=None, *, source=None, **options):
    return scored(step(before, after, source), script, **options)


def changed(snapshot, text, **fields):
    """Return a snapshot in which the claims with these words have other fields."""
    claims = [c.replace(**fields) if c.text == text else c for c in snapshot.claims]
    return snapshot.replace(claims=tuple(claims))


def fates(audit):
    return {claim.text: claim.fate for claim in audit.before}


def origins(audit):
    return {claim.text: claim.origin for claim in audit.after}


def kinds(audit, group=None):
    return [finding.kind for finding in audit.findings if group in (None, finding.group)]


def notes(number, subject="survey"):
    """Distinct, dull claims."""
    return [f"The {subject} of plot {at} was walked in the rain." for at in range(number)]
