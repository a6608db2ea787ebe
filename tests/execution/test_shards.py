from tests.helpers import write_file


def test_try_does_not_delete_the_shards_of_a_run(trained):
    write_file(shard := trained.path / ".factmill/shards/run/0/page.parquet", "rows")
    assert trained.try_text("Gordon Moore founded Intel.").attrs["names"]
    assert shard.read_text() == "rows"
