import pytest

from scripts import demo


@pytest.mark.service
def test_the_demo_shows_datasets_lineage_both_reactions_and_a_diff(tmp_path, capsys):
    demo.main(tmp_path / "demo")

    shown = capsys.readouterr().out
    for line in [
        "sqlite:shop.orders (id, customer_id, total)",
        "s3:landing/shop/export.csv -> [load]",
        "sqlite:shop.customers, sqlite:shop.orders -> [summarise] -> sqlite:shop.revenue",
        "sqlite:shop.orders.total -> sqlite:shop.revenue.amount",
        "sqlite:shop.revenue.amount -> sqlite:shop.top_countries.amount",
        f"added urn:li:tag:approved to {demo.REVENUE}",
        "The action fired",
        "metahub sandbox --database",
    ]:
        assert line in shown
    diff = shown.rpartition("`metahub diff` says:")[2]
    assert "column sqlite:shop.revenue.amount, by metahub_shop.summarise" in diff
    assert "breaks task metahub_shop.publish (owned by analytics)" in diff
    assert "breaks column sqlite:shop.top_countries.amount" in diff
