// Looks for a callee's arguments by changing those that got furthest.
const MAX_ARGUMENTS = 6;
const MAX_SUCCESSES = 30;

class Search {
  /** The options and the words that messages have named. */
  hints = { keys: ['out'], words: [] };
  #successes = [];
  #failures = new Map();

  constructor(callee, recipes) {
    Object.assign(this, { callee, recipes });
  }

  get isPromising() {
    return this.#successes.length + this.callee.starts.length > 0;
  }

  get hasSucceeded() {
    return this.#successes.length > 0;
  }

  /** Earlier arguments with one changed, added or dropped. Those that worked are used most. */
  choose() {
    const { recipes, hints } = this;
    const { receiver, starts } = this.callee;
    const hasWorked = this.isPromising && recipes.below(4) > 0;
    const usesStart = starts.length > 0 && (!this.hasSucceeded || recipes.below(2) === 0);
    const known = hasWorked ? this.#successes : [...this.#failures.values()];
    const earlier = hasWorked && usesStart ? starts : recipes.below(2) === 0 ? known : known.slice(-2);
    const chosen = [...(recipes.pick(earlier) ?? [])];
    // Unchanged, they can still meet a memory that is nearly full.
    if (hasWorked && (!this.hasSucceeded || recipes.below(6) === 0)) return { chosen, hasWorked };
    const position = recipes.below(chosen.length + 1);
    if (position === 0 && receiver) chosen[0] = receiver(recipes);
    else if (position < chosen.length && recipes.below(8) === 0) chosen.length = position;
    else if (position === MAX_ARGUMENTS) chosen.pop();
    // Many ops need operands whose shapes agree.
    else if (position > 0 && recipes.below(5) === 0) chosen[position] = chosen[position - 1];
    else if (position < chosen.length && usesStart && recipes.below(2) === 0)
      chosen[position] = recipes.changedWithin(chosen[position], hints);
    else
      chosen[position] = recipes.replacement(hasWorked || recipes.below(2) === 0 ? chosen[position] : undefined, hints);
    return { chosen, hasWorked };
  }

  noteSuccess(chosen) {
    this.#successes[Math.min(this.#successes.length, this.recipes.below(MAX_SUCCESSES))] = chosen;
  }

  /** A new kind of message means that the arguments got further. Messages also list options and choices. */
  noteFailure(chosen, message) {
    const { hints } = this;
    const kind = message.replace(/(got|cannot take|unknown) .*/s, '').replaceAll(/\[.*\]|\S*\d\S*/g, '');
    if (!(this.#failures.get(kind)?.length < chosen.length)) this.#failures.set(kind, chosen);
    hints.keys = /(?:the options are|an object with any of) ([\w, ]+)/.exec(message)?.[1].split(', ') ?? hints.keys;
    const words = /must be (?:one of)?([^;]*, [^;]*)/.exec(message)?.[1].match(/[\w-]+/g) ?? [];
    hints.words = [...new Set([...hints.words, ...words])];
  }
}

module.exports = { Search };
