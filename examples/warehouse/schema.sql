-- SQL that SQLite, PostgreSQL and MariaDB all take.
CREATE TABLE IF NOT EXISTS dim_customer (
    customer_key INTEGER PRIMARY KEY,
    version INTEGER,
    valid_from DATE,
    valid_to DATE,
    customer_id INTEGER,
    name VARCHAR(60),
    city VARCHAR(60)
);
CREATE INDEX IF NOT EXISTS dim_customer_by_id ON dim_customer (customer_id);

CREATE TABLE IF NOT EXISTS dim_product (
    sku VARCHAR(12) PRIMARY KEY,
    product VARCHAR(60),
    category VARCHAR(30),
    price_cents INTEGER
);

CREATE TABLE IF NOT EXISTS fact_sales (
    sale_id BIGINT,
    load_day INTEGER,
    sold_on DATE,
    customer_key INTEGER,
    sku VARCHAR(12),
    quantity INTEGER,
    amount_cents BIGINT
);

DELETE FROM fact_sales WHERE load_day = ${DAY};
