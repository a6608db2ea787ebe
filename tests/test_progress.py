from factmill.progress import create_progress_bar, expect_duration


def test_bars_show_the_run_estimate_only_inside_its_block(caplog):
    caplog.set_level("INFO")
    with create_progress_bar("Linking", 4, "documents") as bar:
        with expect_duration(590):
            assert str(bar).endswith("left (run: about 10 min)")
        with expect_duration(None):
            assert str(bar).endswith("left")
        assert str(bar).endswith("left")
    assert caplog.messages == ["This run will take about 10 min."]
