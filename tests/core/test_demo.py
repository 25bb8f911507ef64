def test_the_demo_shows_each_feature_and_leaves_nothing(cli, home):
    told = " ".join(cli("demo").stdout.partition("Tomorrow")[2].split())
    assert "Remaining: send a Retry-After header." in told
    assert (
        "docker compose up -d redis" in told.partition("Notes on this error")[2].partition("</")[0]
    )
    assert "PRs start as drafts." in told.partition("agent is held")[2]
    assert told.count("user is asked") == told.count("agent is held") == 1
    assert not home.path.exists()
