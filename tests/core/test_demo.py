def test_the_demo_shows_each_feature_and_leaves_nothing(cli, home):
    told = " ".join(cli("demo").stdout.partition("Second session")[2].split())
    assert "imperative" in told
    assert "Remaining: send a Retry-After header." in told
    assert "need REDIS_URL" in told
    assert told.count("user is asked") == 1
    assert not home.path.exists()
