"""One client for PostgreSQL, MySQL, SQLite and any database with a JDBC driver."""
