import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.text.DateFormat;
import java.text.DateFormatSymbols;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.text.NumberFormat;
import java.text.SimpleDateFormat;
import java.time.Instant;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.*;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Prints a tab-separated line of facts for each locale and time zone of this JVM. */
public class Facts {
    static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);

    public static void main(String[] arguments) {
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        for (Locale locale : Locale.getAvailableLocales()) {
            if (!locale.getLanguage().isEmpty() && locale.getScript().isEmpty() && !locale.hasExtensions()) {
                printLocale(locale);
            }
        }
        print("tzdb", java.time.zone.ZoneRulesProvider.getVersions("UTC").lastKey());
        // The order in which Java tries names when it parses a date.
        Set<String> ids = new LinkedHashSet<>();
        for (String[] names : new DateFormatSymbols(Locale.US).getZoneStrings()) ids.add(names[0]);
        ids.addAll(Arrays.asList(TimeZone.getAvailableIDs()));
        for (String id : ids) {
            if (!id.startsWith("SystemV/")) printZone(TimeZone.getTimeZone(id));
        }
    }

    static void printLocale(Locale locale) {
        DecimalFormatSymbols numbers = new DecimalFormatSymbols(locale);
        DateFormatSymbols dates = new DateFormatSymbols(locale);
        Calendar calendar = Calendar.getInstance(locale);
        boolean englishZones = Arrays.stream(TimeZone.getAvailableIDs()).map(TimeZone::getTimeZone)
            .allMatch(zone -> names(zone, locale).equals(names(zone, Locale.US)))
            && dates.getZoneStrings()[0][0].equals(new DateFormatSymbols(Locale.US).getZoneStrings()[0][0]);
        print("locale", locale, numbers.getDecimalSeparator(), numbers.getGroupingSeparator(), numbers.getNaN(),
            numbers.getCurrencySymbol(), numbers.getInternationalCurrencySymbol(), calendar.getFirstDayOfWeek(),
            calendar.getMinimalDaysInFirstWeek(), englishZones,
            ((SimpleDateFormat) SimpleDateFormat.getDateTimeInstance(3, 3, locale)).toPattern(),
            joined(dates.getMonths()), joined(dates.getShortMonths()), months("LLLL", locale), months("LLL", locale),
            joined(dates.getWeekdays()), joined(dates.getShortWeekdays()), joined(dates.getAmPmStrings()));
        print("masks", locale, masks(style -> DateFormat.getDateInstance(style, locale)),
            masks(style -> DateFormat.getTimeInstance(style, locale)),
            masks(style -> DateFormat.getDateTimeInstance(style, style, locale)),
            mask(NumberFormat.getInstance(locale)), mask(NumberFormat.getCurrencyInstance(locale)),
            mask(NumberFormat.getPercentInstance(locale)));
    }

    static String masks(IntFunction<DateFormat> inStyle) {
        return IntStream.range(0, 4).mapToObj(style -> ((SimpleDateFormat) inStyle.apply(style)).toPattern())
            .collect(Collectors.joining("|"));
    }

    static String mask(NumberFormat format) {
        return ((DecimalFormat) format).toPattern();
    }

    static void printZone(TimeZone zone) {
        ZoneRules rules = zone.toZoneId().getRules();
        StringJoiner history = new StringJoiner(" ");
        for (ZoneOffsetTransition change : rules.getTransitions()) {
            if (change.getInstant().isAfter(Instant.parse("1900-01-02T00:00:00Z"))) {
                history.add(change.toEpochSecond() + ":" + change.getOffsetBefore().getTotalSeconds());
            }
        }
        print("zone", zone.getID(), zone.getRawOffset() / 1000, zone.getDSTSavings() / 1000, names(zone, Locale.US),
            history);
    }

    static String names(TimeZone zone, Locale locale) {
        return String.join("|",
            zone.getDisplayName(false, TimeZone.LONG, locale), zone.getDisplayName(false, TimeZone.SHORT, locale),
            zone.getDisplayName(true, TimeZone.LONG, locale), zone.getDisplayName(true, TimeZone.SHORT, locale));
    }

    static String months(String mask, Locale locale) {
        SimpleDateFormat format = new SimpleDateFormat(mask, locale);
        return IntStream.range(0, 12).mapToObj(month -> format.format(new GregorianCalendar(2001, month, 15).getTime()))
            .collect(Collectors.joining("|"));
    }

    static String joined(String[] names) {
        return Arrays.stream(names).filter(name -> !name.isEmpty()).collect(Collectors.joining("|"));
    }

    static void print(Object... cells) {
        OUT.println(Arrays.stream(cells).map(String::valueOf).collect(Collectors.joining("\t")));
    }
}
