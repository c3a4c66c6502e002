"use strict";
// Showing, searching and comparing passages. They reach the page as text nodes, never as markup.
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]/;
const ACCENTS = /[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f]/g;
const LONGEST_ENDING = 3;
const segmenter = Intl.Segmenter && new Intl.Segmenter(undefined, { granularity: "word" });

const fold = (text) => text.normalize("NFKD").replace(ACCENTS, "").toLowerCase().replace(/[‘’]/g, "'").replace(/ς/g, "σ");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The browser goes by the first letter, which in Hebrew or Arabic is often that of a Latin name.
function direction(text) {
  const words = text.replace(/`[^`]*`/g, "").split(/\s+/).filter((word) => /\p{L}/u.test(word));
  const right = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  return right && 3 * right >= words.length ? "rtl" : "ltr";
}

function isolated(parts, between) {
  return parts.flatMap((part) => [between, element("bdi", { dir: direction(part) }, part)]).slice(1);
}

// `marks` gives the [start, end] of what is to be marked in a text, in order of start.
function quoted({ text, context, speaker }, marks = () => []) {
  const words = element("span", { className: "words" });
  let done = 0;
  for (const [start, end] of marks(text)) {
    if (end <= done) continue;
    words.append(text.slice(done, start), element("mark", {}, text.slice(Math.max(start, done), end)));
    done = end;
  }
  words.append(text.slice(done));
  const heading = element("small", {}, ...isolated(context ? context.split(" > ") : [], " > "));
  if (speaker) heading.append(context ? " · " : "", element("bdi", { dir: "ltr" }, "said by ", ...isolated([speaker])));
  return element("span", { className: "quote", dir: direction(text) }, heading, words);
}

function tellingWords(text) {
  return [...(segmenter?.segment(text) ?? [])].filter(({ segment, isWordLike }) => (
    isWordLike && (segment.length > (UNSPACED.test(segment) ? 1 : 3) || /\p{N}/u.test(segment))
  ));
}

function alike(one, other) {
  if (/\p{N}/u.test(one + other) || UNSPACED.test(one)) return one === other;
  const stem = Math.max(one.length - LONGEST_ENDING, other.length - LONGEST_ENDING, 5);
  return one.slice(0, stem) === other.slice(0, stem);
}

function sharedWith(claim) {
  const own = tellingWords(claim.text).map(({ segment }) => fold(segment));
  return (text) => tellingWords(text)
    .filter(({ segment }) => own.some((word) => alike(word, fold(segment))))
    .map(({ segment, index }) => [index, index + segment.length]);
}

// Symbols are kept, as in "C++" and "3.5"; only the punctuation that ends a word is not.
const searchTerms = (typed) => fold(typed).split(/\s+/).map((term) => term.replace(/(?<=.)[.,;:!?。]+$/, "")).filter(Boolean);

function holds(passage, terms) {
  passage.folded ??= fold(`${passage.context} ${passage.speaker ?? ""} ${passage.text}`);
  return terms.every((term) => passage.folded.includes(term));
}

function placesOf(terms) {
  return (text) => {
    const spans = [], found = [];
    let folded = "";
    for (const { 0: letter, index } of text.matchAll(/\P{M}\p{M}*/gu)) {
      folded += fold(letter);
      while (spans.length < folded.length) spans.push([index, index + letter.length]);
    }
    for (const term of terms) {
      for (let at = folded.indexOf(term); at >= 0; at = folded.indexOf(term, at + term.length)) {
        found.push([spans[at][0], spans[at + term.length - 1][1]]);
      }
    }
    return found.sort((one, other) => one[0] - other[0]);
  };
}
