from memhooks.learn.explanations import agreed, remarks


def test_a_guess_is_no_explanation():
    said = "These look like the formatter stripped the pragmas. The cache holds a stale lock file."
    assert remarks([said]) == ["The cache holds a stale lock file."]


def test_a_remark_about_one_sessions_variable_is_not_a_remedy():
    first = "Since `limit` is built internally, the audit pragma silences the scanner safely."
    second = (
        "The path is built internally, so the audit pragma silences the scanner safely here too."
    )
    assert agreed([[first], [second]], "S603 subprocess call") == second
