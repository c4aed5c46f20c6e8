// JavaScript's Date in the transformation's time zone. Rhino knows one standard offset, plus an hour in summer.
const HOUR = 3600000;
const DAY_NAMES = "Sun Mon Tue Wed Thu Fri Sat".split(" ");
const MONTH_NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const { getTime, setTime, toISOString, toUTCString } = Date.prototype;

const summerShift = (time) => (isUtc || !isFinite(time) ? 0 : ask("in_summer_time", time) * HOUR);
const toLocal = (time) => time + standardOffset + summerShift(time);
const fromLocal = (time) => time - standardOffset - summerShift(time - standardOffset);
const wallClock = (date) => new Date(toLocal(getTime.call(date)));
const digits = (number, width) => `000${number}`.slice(-Math.max(width, `${number}`.length));

// Rhino asks Java only about the years from 1970 (1.7R3: to 2037), and takes one with the same calendar for any other.
const inTwinYear = (time) => ask("in_twin_year", time);

function parseDate(text) {
  const parsed = ask("parse_script_date", text);
  if (parsed === null) return NaN;
  if (typeof parsed === "number") return parsed;
  const [fields, minutesWest] = parsed;
  const time = Date.UTC(...fields);
  return minutesWest === null ? fromLocal(time) : time + minutesWest * 60000;
}

function RhinoDate(...values) {
  if (new.target === undefined) return new Date().toString();
  if (values.length === 0) return new Date();
  if (values.length > 1) return new Date(fromLocal(Date.UTC(...values)));
  let [value] = values;
  if (value instanceof BareDate) return new Date(NaN);
  if (!isOldRhino && (value instanceof Date || value instanceof JavaNumber)) return new Date(+value);
  if (value instanceof Date || value instanceof JavaObject || isArray(value)) value = `${value}`;
  else if (value instanceof Object) value = value.valueOf();
  return new Date(typeof value === "string" ? parseDate(value) : +value);
}

function dayText(date) {
  const local = wallClock(date);
  if (local.getUTCFullYear() < 0) refuse("the text of a date before the year 0");
  const day = digits(local.getUTCDate(), 2),
    year = digits(local.getUTCFullYear(), 4);
  return `${DAY_NAMES[local.getUTCDay()]} ${MONTH_NAMES[local.getUTCMonth()]} ${day} ${year}`;
}

function timeText(date) {
  const time = getTime.call(date),
    local = wallClock(date);
  const minutes = Math.floor((getTime.call(local) - time) / 60000),
    size = Math.abs(minutes);
  const offset = (minutes > 0 ? "+" : "-") + digits(trunc(size / 60) * 100 + (size % 60), 4);
  const clock = [local.getUTCHours(), local.getUTCMinutes(), local.getUTCSeconds()].map((part) => digits(part, 2));
  return `${clock.join(":")} GMT${offset} (${ask("format_date", inTwinYear(time), "zzz")})`;
}

function ifValid(format) {
  return function () {
    return isNaN(getTime.call(this)) ? "Invalid Date" : format(this);
  };
}

// Rhino 1.7R3 takes the locale's long form. 1.7.13 takes the American one, with the locale's names.
function inLocale(form, american) {
  return ifValid((date) => ask("format_date", getTime.call(date), isOldRhino ? ask("long_mask", form) : american));
}

for (const part of ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
  const get = Date.prototype[`getUTC${part}`],
    set = Date.prototype[`setUTC${part}`];
  define(Date.prototype, {
    [`get${part}`]: isUtc
      ? get
      : function () {
          return get.call(wallClock(this));
        },
  });
  if (set === undefined) continue;
  define(Date.prototype, {
    [`set${part}`](...values) {
      if (isOldRhino && values.length < 3 && isNaN(getTime.call(this))) return NaN;
      return setTime.call(this, fromLocal(set.apply(wallClock(this), values)));
    },
  });
}

RhinoDate.prototype = Date.prototype;
define(RhinoDate, { now: Date.now, UTC: Date.UTC, parse: (text) => parseDate(`${text}`) });
define(scope, { Date: RhinoDate });
define(Date.prototype, {
  constructor: RhinoDate,
  getYear() {
    return this.getFullYear() - 1900;
  },
  setYear(year) {
    return this.setFullYear(year >= 0 && year <= 99 ? trunc(year) + 1900 : year);
  },
  getTimezoneOffset() {
    return (getTime.call(this) - toLocal(getTime.call(this))) / 60000;
  },
  toString: ifValid((date) => `${dayText(date)} ${timeText(date)}`),
  toDateString: ifValid(dayText),
  toTimeString: ifValid(timeText),
  toGMTString: toUTCString,
  toISOString() {
    const time = getTime.call(this);
    if (isNaN(time)) fail("the date is invalid");
    if (!isOldRhino) return replace.call(toISOString.call(this), "+", "");
    return ask("format_date", time, "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'", "en", "UTC");
  },
  toLocaleString: inLocale("date_times", "MMMM d, yyyy h:mm:ss a z"),
  toLocaleDateString: inLocale("dates", "MMMM d, yyyy"),
  toLocaleTimeString: inLocale("times", "h:mm:ss a z"),
});
