"""The parts of Java's library that Kettle's results depend on: formats, calendar, locales, strings and numbers."""
