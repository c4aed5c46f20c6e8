// Java's classes for dates, calendars, locales and formats.
class JavaLocale extends JavaObject {
  [TEXT]() {
    return this[HELD];
  }
}

class JavaZone extends JavaObject {
  getID() {
    return new JavaString(this[HELD]);
  }
}

const javaLocale = (tag) => guarded(new JavaLocale(tag), "Locale");
const javaZone = (name) => guarded(new JavaZone(ask("java_zone", name)), "TimeZone");
const heldBy = (kind, value) => (value instanceof kind ? value[HELD] : refuse("this argument for a Java method"));

const LOCALES = { ENGLISH: "en", US: "en_US", UK: "en_GB", FRENCH: "fr", FRANCE: "fr_FR", GERMAN: "de" };
copyMembers(LOCALES, { GERMANY: "de_DE", ITALIAN: "it", ITALY: "it_IT" });
for (const name of keys(LOCALES)) LOCALES[name] = javaLocale(LOCALES[name]);

javaClass(
  "java.util.Locale",
  taking([1, 2], (language, country = "") =>
    javaLocale(textArgument(language).toLowerCase() + (`${country}` && `_${textArgument(country).toUpperCase()}`)),
  ),
  { ...LOCALES, getDefault: taking([0], () => javaLocale(locale)) },
);
javaClass("java.util.TimeZone", null, {
  getDefault: taking([0], () => javaZone(null)),
  getTimeZone: taking([1], (name) => javaZone(textArgument(name))),
});

// A date that the script made. Changing a field's own date would change the row too.
class OwnDate extends JavaDate {
  setTime(time) {
    this[HELD] = longArgument(anyNumber(time));
  }
}

javaClass("java.util.Date", (...values) => {
  withArguments(values, 0, 1, 3, 5, 6);
  if (values.length < 3) return new OwnDate(values.length ? longArgument(plainNumber(values[0])) : Date.now());
  const [year, month, ...rest] = values.map(intArgument);
  return new OwnDate(ask("java_instant", locale, ask("java_zone", null), year + 1900, month + 1, ...rest));
});
javaClass(
  "java.sql.Timestamp",
  taking([1], (time) => new JavaTimestamp([longArgument(anyNumber(time)), 0])),
);

class SimpleDateFormat extends JavaObject {
  format(date) {
    withArguments(arguments, 1);
    if (this[HELD].hasReadZone) refuse("writing with a SimpleDateFormat that has read a zone");
    const time = typeof date === "number" ? longArgument(date) : dateArgument(date);
    return new JavaString(ask("java_format_date", time, ...this[HELD]));
  }
  parse(text) {
    withArguments(arguments, 1);
    // In Java, reading a zone's name may change the format's own zone.
    this[HELD].hasReadZone ||= /z/i.test(this[HELD][0]);
    return new OwnDate(longArgument(ask("java_parse_date", someText(text), ...this[HELD])));
  }
  applyPattern(mask) {
    this[HELD][0] = someText(mask);
    ask("java_format_date", 0, ...this[HELD]);
  }
  setTimeZone(zone) {
    this[HELD][2] = heldBy(JavaZone, zone);
  }
  setLenient(lenient) {
    this[HELD][3] = typeof lenient === "boolean" ? lenient : refuse("this argument for a Java boolean");
  }
  toPattern() {
    return new JavaString(this[HELD][0]);
  }
}

javaClass(
  "java.text.SimpleDateFormat",
  taking([1, 2], (mask, language = javaLocale(locale)) => {
    const format = new SimpleDateFormat([null, heldBy(JavaLocale, language), ask("java_zone", null), true]);
    format.applyPattern(mask);
    return guarded(format, "SimpleDateFormat");
  }),
);

const oneCharacter = (value) =>
  typeof value === "string" && value.length === 1 ? value : refuse("this argument for a Java char");

class DecimalSymbols extends JavaObject {
  setDecimalSeparator(character) {
    this[HELD][1] = oneCharacter(character);
  }
  setGroupingSeparator(character) {
    this[HELD][2] = oneCharacter(character);
  }
}

const decimalSymbols = (language = javaLocale(locale)) =>
  guarded(new DecimalSymbols([heldBy(JavaLocale, language), null, null]), "DecimalFormatSymbols");
javaClass("java.text.DecimalFormatSymbols", taking([0, 1], decimalSymbols));

class DecimalFormat extends JavaObject {
  format(number) {
    withArguments(arguments, 1);
    const isLong = number instanceof JavaNumber && /^(Integer|int)$/.test(number[TYPE]);
    const value = isLong || number?.[TYPE] === "Number" ? number[HELD] : plainNumber(number);
    return new JavaString(ask("java_format_number", exactText(value), isLong ? "Integer" : "Number", ...this[HELD]));
  }
  parse(text) {
    withArguments(arguments, 1);
    const [number, type] = ask("java_parse_number", someText(text), ...this[HELD]);
    return new JavaNumber(+number, type);
  }
}

javaClass(
  "java.text.DecimalFormat",
  taking([1, 2], (mask, symbols = decimalSymbols()) => {
    const format = new DecimalFormat([someText(mask), ...heldBy(DecimalSymbols, symbols)]);
    format.format(0);
    return guarded(format, "DecimalFormat");
  }),
);

class NormalForm extends JavaObject {}
const FORMS = {};
for (const name of ["NFC", "NFD", "NFKC", "NFKD"]) FORMS[name] = new NormalForm(name);
javaClass("java.text.Normalizer", null, {
  Form: guarded(FORMS, "Normalizer.Form"),
  normalize: taking(
    [2],
    (text, form) => new JavaString(ask("java_normalize", heldBy(NormalForm, form), charactersArgument(text))),
  ),
});

// Calendar's numbers for its fields.
const FIELD_NAMES = {
  1: "year",
  2: "month",
  3: "week",
  4: "week_of_month",
  5: "day",
  6: "day_of_year",
  7: "day_of_week",
};
copyMembers(FIELD_NAMES, { 11: "hour", 12: "minute", 13: "second", 14: "millisecond" });
const SETTABLE = ["year", "month", "day", "hour", "minute", "second", "millisecond"];
const UNITS = { 1: "year", 2: "month", 3: "week", 4: "week", 5: "day", 6: "day", 7: "day", 10: "hour", 11: "hour" };
copyMembers(UNITS, { 12: "minute", 13: "second", 14: "millisecond" });

// As in Java, fields that are set take effect together, when the time is next needed.
class JavaCalendar extends JavaObject {
  getTimeInMillis() {
    const state = this[HELD];
    if (state.pending) {
      const fields = SETTABLE.map((name) => state.pending[name] + (name === "month"));
      copyMembers(state, {
        time: longArgument(ask("java_instant", state.locale, state.zone, ...fields)),
        pending: null,
      });
    }
    return state.time;
  }
  setTimeInMillis(time) {
    copyMembers(this[HELD], { time: longArgument(anyNumber(time)), pending: null });
  }
  getTime() {
    return new OwnDate(this.getTimeInMillis());
  }
  setTime(date) {
    this.setTimeInMillis(dateArgument(date));
  }
  get(field) {
    const now = calendarNow(this),
      code = intArgument(field);
    if (code === 9 || code === 10) return code === 9 ? +(now.hour > 11) : now.hour % 12;
    return now[FIELD_NAMES[code]] ?? refuse(`Calendar's field ${code}`);
  }
  set(...values) {
    withArguments(values, 2, 3, 5, 6);
    const numbers = values.map((value) => intArgument(anyNumber(value))),
      state = this[HELD];
    const changes =
      numbers.length > 2 ? numbers.map((value, at) => [SETTABLE[at], value]) : [[FIELD_NAMES[numbers[0]], numbers[1]]];
    for (const [name, value] of changes) {
      if (!state.pending) copyMembers(state, { pending: calendarNow(this), changed: "" });
      setCalendarField(state, name, value);
    }
  }
  add(field, amount) {
    const unit = UNITS[intArgument(field)] ?? refuse("adding to this field of a Calendar");
    this.setTimeInMillis(
      ask("java_add", this[HELD].locale, this[HELD].zone, this.getTimeInMillis(), unit, intArgument(amount)),
    );
  }
  getActualMaximum(field) {
    const copy = new JavaCalendar({ ...this[HELD] });
    return intArgument(field) === 5 ? calendarNow(copy).last_day : refuse("this field's maximum in a Calendar");
  }
  getActualMinimum(field) {
    return intArgument(field) === 5 ? 1 : refuse("this field's minimum in a Calendar");
  }
  before(other) {
    return other instanceof JavaCalendar && this.getTimeInMillis() < other.getTimeInMillis();
  }
  after(other) {
    return other instanceof JavaCalendar && this.getTimeInMillis() > other.getTimeInMillis();
  }
}

function calendarNow(calendar) {
  const now = ask("java_calendar", calendar[HELD].locale, calendar[HELD].zone, calendar.getTimeInMillis());
  return now.year < 1 ? refuse("a Calendar before the year 1") : now;
}

// Java has many rules for a day of the week or year beside other date fields. Only each by itself is followed here.
function setCalendarField(state, name, value) {
  const { pending } = state,
    kind = /^day_of/.test(name) ? "relative" : /^(year|month|day)$/.test(name) ? "date" : "";
  if (kind && state.changed && (kind === "relative" || state.changed === "relative"))
    refuse("this mix of Calendar fields");
  state.changed = kind || state.changed;
  if (name === "day_of_year") copyMembers(pending, { month: 0, day: value });
  else if (name === "day_of_week" && value >= 1 && value <= 7) {
    const position = (weekday) => (weekday - pending.first_weekday + 7) % 7;
    pending.day += position(value) - position(pending.day_of_week);
  } else if (SETTABLE.indexOf(name) >= 0) pending[name] = value;
  else refuse("setting this field of a Calendar");
}

function newCalendar(...values) {
  const given = (kind) => values.filter((value) => value instanceof kind)[0]?.[HELD];
  const state = {
    locale: given(JavaLocale) ?? locale,
    zone: given(JavaZone) ?? ask("java_zone", null),
    time: Date.now(),
  };
  const calendar = new JavaCalendar(state);
  if (values.length > 2) {
    copyMembers(state, { pending: { hour: 0, minute: 0, second: 0, millisecond: 0 }, changed: "" });
    calendar.set(...values);
  } else if (
    values.filter((value) => value instanceof JavaLocale || value instanceof JavaZone).length < values.length
  ) {
    refuse("this argument for a Calendar");
  }
  return guarded(calendar, "Calendar");
}

const CALENDAR_STATICS = { getInstance: taking([0, 1, 2], newCalendar), DAY_OF_MONTH: 5 };
for (const [first, names] of [
  [1, "YEAR MONTH WEEK_OF_YEAR WEEK_OF_MONTH DATE DAY_OF_YEAR DAY_OF_WEEK"],
  [9, "AM_PM HOUR HOUR_OF_DAY MINUTE SECOND MILLISECOND"],
  [1, "SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY"],
  [0, "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"],
]) {
  names.split(" ").forEach((name, at) => (CALENDAR_STATICS[name] = first + at));
}
javaClass("java.util.Calendar", null, CALENDAR_STATICS);
javaClass("java.util.GregorianCalendar", newCalendar, CALENDAR_STATICS);
