"""`fold`: a raw recent tail, with older stretches folded into layered summaries."""

from sieve.studies.consolidators.cycle import Cycle, State, within, write

_SUMMARIES_TO_FOLD = 3


def fold(cycle: Cycle) -> State:
    """Summarise what no longer fits the tail; three summaries fold into one of the next layer."""
    state = cycle.state
    raw = state.text if state.tail is None else state.tail
    older, tail = _split(f"{raw.strip()}\n\n{cycle.source.strip()}".strip(), cycle.size_limit // 2)
    layers = [list(layer) for layer in state.layers]
    depth = 0
    while older:
        if depth == len(layers):
            layers.append([])
        layers[depth].append(_summary(cycle, older, depth))
        if len(layers[depth]) < _SUMMARIES_TO_FOLD:
            break
        older, layers[depth] = "\n\n".join(layers[depth]), []
        depth += 1
    sections = [
        f"# Summaries, layer {number}\n\n" + "\n\n".join(layer)
        for number, layer in reversed(list(enumerate(layers, 1)))
        if layer
    ]
    text = "\n\n".join([*sections, f"# Recent\n\n{tail}\n"])
    return State(text=text, layers=tuple(map(tuple, layers)), tail=tail)


def _split(text: str, room: int) -> tuple[str, str]:
    """Return the older lines, and the newest whole lines that fit the room."""
    if len(text) <= room:
        return "", text
    cut = text.find("\n", len(text) - room - 1)
    return (text, "") if cut < 0 else (text[:cut].strip(), text[cut:].strip())


def _summary(cycle: Cycle, stretch: str, depth: int) -> str:
    limit = cycle.size_limit // 4
    prompt = cycle.prompt("consolidate_fold", stretch=stretch, depth=depth, limit=limit)
    return within(limit, write(cycle.chat, prompt))
