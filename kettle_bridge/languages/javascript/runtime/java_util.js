// Java's collections, patterns and UUIDs, and the packages through which a script reaches all classes.

// What a collection holds for a script's value.
function asObject(value) {
  if (value === undefined) refuse("undefined in a Java collection");
  return value === null ? null : asElement(value);
}

// Equal for objects that Java's `equals` takes for equal. A field's own String object equals only itself.
function keyOf(value) {
  const object = asObject(value);
  if (object instanceof JavaString) return `text ${object[HELD]}`;
  if (object instanceof JavaNumber) return `${object[TYPE]} ${exactText(object[HELD])}`;
  return refuse("this key for a Java collection, unless it is made text with + ''");
}

const listText = (objects) => `[${objects.map((each) => (each === null ? "null" : javaTextOf(each))).join(", ")}]`;

class JavaIterator extends JavaObject {
  hasNext() {
    return this[HELD].at < this[HELD].objects.length;
  }
  next() {
    if (this[HELD].hasChanged()) fail("the collection changed while it was being read");
    return this.hasNext() ? this[HELD].objects[this[HELD].at++] : fail("the iterator has no more elements");
  }
}

// `objects()` gives its elements, in Java's order.
class JavaCollection extends JavaObject {
  [TEXT]() {
    return listText(this[HELD].objects());
  }
  size() {
    return this[HELD].size();
  }
  isEmpty() {
    return this.size() === 0;
  }
  toArray() {
    withArguments(arguments, 0);
    return javaArray(this[HELD].objects().slice());
  }
  iterator() {
    const size = this.size();
    return guarded(
      new JavaIterator({ objects: this[HELD].objects(), at: 0, hasChanged: () => this.size() !== size }),
      "Iterator",
    );
  }
}

class JavaList extends JavaCollection {
  add(value) {
    withArguments(arguments, 1);
    this[HELD].objects().push(asObject(value));
    return true;
  }
  get(index) {
    return intArgument(index) in this[HELD].objects()
      ? this[HELD].objects()[intArgument(index)]
      : fail(`no element ${index}`);
  }
  indexOf(value) {
    const key = keyOf(value),
      objects = this[HELD].objects();
    for (let at = 0; at < objects.length; at++) if (isBoxed(objects[at]) && keyOf(objects[at]) === key) return at;
    return -1;
  }
  contains(value) {
    return this.indexOf(value) >= 0;
  }
  clear() {
    this[HELD].objects().length = 0;
  }
}

javaClass(
  "java.util.ArrayList",
  taking([0], () => {
    const objects = [];
    return guarded(new JavaList({ objects: () => objects, size: () => objects.length }), "ArrayList");
  }),
);

// The entries of a map or set: each a key and a value.
class Entries {
  constructor(keepsOrder) {
    copyMembers(this, { keepsOrder, byKey: new Map(), hasShrunk: false });
  }
  put(key, value) {
    const old = this.byKey.get(keyOf(key));
    this.byKey.set(keyOf(key), [asObject(key), asObject(value)]);
    return old;
  }
  remove(key) {
    const old = this.byKey.get(keyOf(key));
    this.hasShrunk = this.byKey.delete(keyOf(key)) || this.hasShrunk;
    return old;
  }
  clear() {
    this.hasShrunk = true;
    this.byKey.clear();
  }
  ordered() {
    const entries = [...this.byKey.values()];
    if (this.keepsOrder) return entries;
    if (this.hasShrunk || entries.filter(([key]) => !(key instanceof JavaString)).length)
      refuse("the order of this hash map");
    return ask(
      "java_hash_order",
      entries.map(([key]) => key[HELD]),
    ).map((key) => this.byKey.get(keyOf(key)));
  }
  view(side) {
    return { entries: this, objects: () => this.ordered().map((entry) => entry[side]), size: () => this.byKey.size };
  }
}

class JavaSet extends JavaCollection {
  add(value) {
    return this[HELD].entries.put(value, null) === undefined;
  }
  contains(value) {
    return this[HELD].entries.byKey.has(keyOf(value));
  }
  remove(value) {
    return this[HELD].entries.remove(value) !== undefined;
  }
  clear() {
    this[HELD].entries.clear();
  }
}

class JavaMap extends JavaObject {
  [TEXT]() {
    return `{${this[HELD].ordered()
      .map(([key, value]) => `${key[TEXT]()}=${value === null ? null : javaTextOf(value)}`)
      .join(", ")}}`;
  }
  put(key, value) {
    return this[HELD].put(key, value)?.[1] ?? null;
  }
  get(key) {
    return this[HELD].byKey.get(keyOf(key))?.[1] ?? null;
  }
  remove(key) {
    withArguments(arguments, 1);
    return this[HELD].remove(key)?.[1] ?? null;
  }
  containsKey(key) {
    return this[HELD].byKey.has(keyOf(key));
  }
  size() {
    return this[HELD].byKey.size;
  }
  isEmpty() {
    return this.size() === 0;
  }
  clear() {
    this[HELD].clear();
  }
  keySet() {
    return guarded(new JavaCollection(this[HELD].view(0)), "Set");
  }
  values() {
    return guarded(new JavaCollection(this[HELD].view(1)), "Collection");
  }
}

javaClass(
  "java.util.HashMap",
  taking([0], () => guarded(new JavaMap(new Entries(false)), "HashMap")),
);
javaClass(
  "java.util.LinkedHashMap",
  taking([0], () => guarded(new JavaMap(new Entries(true)), "LinkedHashMap")),
);
javaClass(
  "java.util.HashSet",
  taking([0], () => guarded(new JavaSet(new Entries(false).view(0)), "HashSet")),
);

class JavaUuid extends JavaObject {
  [TEXT]() {
    return this[HELD];
  }
}
javaClass("java.util.UUID", null, { randomUUID: taking([0], () => guarded(new JavaUuid(ask("java_uuid")), "UUID")) });

class JavaMatcher extends JavaObject {
  matches() {
    const state = this[HELD];
    state.groups = ask("java_matches", state.text, true, ...state.pattern)[0];
    state.isSpent = true;
    return state.groups !== undefined;
  }
  find() {
    withArguments(arguments, 0);
    const state = this[HELD];
    if (state.isSpent) refuse("find after another use of the Matcher");
    const wasEmpty = state.groups?.[0] === "";
    state.groups = (state.later ??= ask("java_matches", state.text, false, ...state.pattern)).shift();
    state.isSpent = wasEmpty && state.groups === undefined;
    return state.groups !== undefined;
  }
  group(number = 0) {
    const group = this[HELD].groups?.[intArgument(plainNumber(number))];
    return group === undefined ? fail(`the match has no group ${number}`) : javaText(group);
  }
  replaceAll(fresh) {
    return replacedMatches(this[HELD], fresh, false);
  }
  replaceFirst(fresh) {
    return replacedMatches(this[HELD], fresh, true);
  }
}

function replacedMatches(state, fresh, firstOnly) {
  copyMembers(state, { isSpent: true, groups: undefined });
  return new JavaString(ask("java_replace", state.text, textArgument(fresh), firstOnly, ...state.pattern));
}

class JavaPattern extends JavaObject {
  [TEXT]() {
    return this[HELD][0];
  }
  matcher(text) {
    return guarded(new JavaMatcher({ text: charactersArgument(text), pattern: this[HELD] }), "Matcher");
  }
}

const PATTERN_FLAGS = { CASE_INSENSITIVE: 2, MULTILINE: 8, DOTALL: 32 };

function compiledPattern(pattern, flags = 0) {
  if (intArgument(flags) & ~42) refuse("these flags for a Java pattern");
  const held = [someText(pattern), (flags & 2 ? "i" : "") + (flags & 8 ? "m" : "") + (flags & 32 ? "s" : "")];
  ask("java_matches", "", true, ...held);
  return guarded(new JavaPattern(held), "Pattern");
}

javaClass("java.util.regex.Pattern", null, {
  ...PATTERN_FLAGS,
  compile: taking([1, 2], compiledPattern),
  matches: taking([2], (pattern, text) => compiledPattern(pattern).matcher(text).matches()),
});

function javaPackage(path) {
  function get(_, name) {
    const inner = `${path}${String(name)}`;
    if (hasOwn(javaClasses, inner)) return javaClasses[inner];
    const isPackage = keys(javaClasses).filter((each) => each.indexOf(`${inner}.`) === 0).length > 0;
    return isPackage ? javaPackage(`${inner}.`) : refuse(`using Java (${inner})`);
  }
  const found = new Map();
  return new Proxy(
    {},
    {
      get: (_, name) => found.get(name) ?? found.set(name, get(_, name)).get(name),
      set: () => refuse("changing a Java package"),
    },
  );
}

define(scope, { java: javaPackage("java."), Packages: javaPackage("") });
