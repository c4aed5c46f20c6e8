"""Options for the tests' JVMs, which live too briefly to gain from Java's optimising compiler."""

BRIEF_JVM = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"
