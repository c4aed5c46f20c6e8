"""Makes up the warehouse's sources for a day. From one day to the next, customers move and prices change."""

import argparse
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.csv

CITIES = ("Lisbon", "Oslo", "Graz", "Turin", "Kraków", "Ghent", "Cork")
CATEGORIES = ("Tea", "Kettles", "Cups")
PRODUCTS = 60


def write_sources(work: Path, day: int, facts: int) -> None:
    folder, today = work / "in", date(2024, 3, 1) + timedelta(days=day)
    customers = min(2000, 20 + facts // 20) + 5 * day
    folder.mkdir(parents=True, exist_ok=True)
    pyarrow.csv.write_csv(_customers(customers, day, today), folder / "customers.csv")
    pyarrow.csv.write_csv(_sales(facts, customers, day, today), folder / "sales.csv")
    _products(day).save(folder / "products.xlsx")


def _customers(count: int, day: int, today: date) -> pa.Table:
    ids = range(1, count + 1)
    return pa.table(
        {
            "customer_id": ids,
            "name": [f" {'shop' if day > 1 and n % 11 == 0 else 'store'} no. {n}" for n in ids],
            "city": [CITIES[(n + day * (n % 5 == 0)) % len(CITIES)] for n in ids],
            "changed_on": [today] * count,
        }
    )


def _products(day: int) -> openpyxl.Workbook:
    book = openpyxl.Workbook()
    book.active.title = "Products"
    book.active.append(["sku", "product", "category", "price_cents"])
    for n in range(PRODUCTS + day):
        category = CATEGORIES[n % len(CATEGORIES)]
        book.active.append([f"P{n:03}", f"{category} {n}", category, 250 + 37 * n + 10 * day * (n % 4 == 0)])
    return book


def _sales(count: int, customers: int, day: int, today: date) -> pa.Table:
    """Some are reported days late. A few name an unknown customer or product, or no quantity."""
    chance = np.random.RandomState(day)  # the same numbers in every version of NumPy
    skus = pa.array([f"P{n:03}" for n in range(PRODUCTS + day + 1)])
    return pa.table(
        {
            "sale_id": np.arange(count) + day * 10**8,
            "sold_on": np.datetime64(today) - chance.randint(0, 3, count),
            "customer_id": chance.randint(1, customers + 2, count),
            "sku": skus.take(chance.randint(0, len(skus), count)),
            "quantity": chance.randint(0, 100, count),
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("day", type=int, help="1, 2 and so on")
    day, work = parser.parse_args().day, Path("warehouse-work")
    write_sources(work, day, 10_000)
    print(f"The sources of day {day} are in {work / 'in'}.")
