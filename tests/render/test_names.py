import random

import pytest

from graphapp.render.short_names import schema_of, short_titles
from graphapp.render.text_width import clip, printable, text_width
from graphapp.render.wording import rows_text
from graphapp.util.durations import duration_text

WIDTH, SIZE = 220, 13


def titles(*names, are_jobs=False):
    found = short_titles(names, WIDTH, SIZE, are_jobs)
    assert len(set(found.values())) == len(set(names)), found
    assert all(text_width(title, SIZE, bold=True) <= WIDTH for title in found.values())
    return [found[name] for name in names]


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("bikeshop.main_marts.bikeshop.fct_rentals.build.run", "fct_rentals"),
        ("bikeshop.main_marts.bikeshop.fct_rentals.build.test", "fct_rentals.test"),
        ("model.bikeshop.fct_rentals.sql.3", "fct_rentals.sql.3"),
        ("test.bikeshop.unique_fct_rentals_rental_id.6dbcb1aa15", "unique_fct_rentals_rental_id"),
        ("workshop_nightly.build_repair_queue", "build_repair_queue"),
        ("cl_i_test_application.execute_insert_into_hive_table.warehouse_t1", "warehouse_t1"),
        (".run", ".run"),
    ],
)
def test_a_job_is_called_by_its_telling_part(name, title):
    assert titles(name, are_jobs=True) == [title]


@pytest.mark.parametrize(
    ("name", "title", "schema"),
    [
        ("bikeshop.main_marts.fct_rentals", "fct_rentals", "bikeshop.main_marts"),
        ("/srv/bikeshop/clean/faults.csv", "faults.csv", "srv/bikeshop/clean"),
        ("default.t1", "t1", "default"),
        ("result.csv", "result.csv", ""),
        ("lake/raw/rides/dt=2026-03-03/", "rides/dt=2026-03-03", "lake/raw"),
        ("/tmp/outputs/1729097570970", "outputs/1729097570970", "tmp"),
        ("/", "/", ""),
    ],
)
def test_a_dataset_is_called_by_its_last_telling_part(name, title, schema):
    assert (titles(name), schema_of(name)) == ([title], schema)


def test_namesakes_gain_the_part_that_differs():
    assert titles("shop.raw.orders", "shop.marts.orders", "orders") == ["raw.orders", "marts.orders", "orders"]
    assert titles("eu.public.orders", "us.public.orders") == ["eu…orders", "us…orders"]
    spark = titles("app.execute_create_table_command.db_t1", "app.execute_insert_into_table.db_t1", are_jobs=True)
    assert spark == ["create_table.db_t1", "insert_into_table.db_t1"]
    assert titles("dag.load", "dag.load.run", are_jobs=True) == ["dag.load", "dag.load.run"]


def test_long_names_keep_differences_in_their_middle():
    names = [f"{'a' * 40}_{region}_{'b' * 40}_{tier}_{'c' * 40}" for region in ("eu", "us") for tier in ("x", "y")]
    assert all("eu" in title or "us" in title for title in titles(*names))


def test_wide_characters_count_as_wide():
    (title,) = titles("数据" * 30)
    assert 12 < len(title) <= WIDTH // SIZE


def test_random_families_of_names_stay_apart():
    words = ["orders", "daily", "customer_lifetime_value", "eu", "v2", "数据仓库", "2026-03-03", "x" * 30]
    for seed in range(100):
        rng = random.Random(seed)
        separator = rng.choice("./_")
        titles(*(separator.join(rng.choices(words, k=rng.randint(1, 4))) for _ in range(12)))


def test_a_huge_name_is_cut_in_the_middle():
    assert clip("start" + "-" * 10_000 + "end", 120, 11).strip("-").replace("-", "") == "start…end"


def test_controls_become_visible():
    assert printable("a\nb\x1b[2J\u202e\ud800") == "a␊b␛[2J\ufffd\ufffd"


def test_figures_are_short():
    assert [duration_text(s) for s in (0.0002, 0.29, 90, 400_000)] == ["<1 ms", "290 ms", "1 min 30 s", "4 d 15 h"]
    assert [rows_text(n) for n in (0, 1, 3912, 12_345_678)] == ["0 rows", "1 row", "3,912 rows", "12.3M rows"]
