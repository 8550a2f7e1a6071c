from heimdall.cli.views import output


def test_a_removed_line_that_starts_with_dashes_is_not_styled_as_a_file_name(monkeypatch):
    shown = []
    monkeypatch.setattr(output, "say_styled", lambda *lines: shown.extend(style for _, style in lines))
    output.say_diff(["--- a", "+++ a", "@@ -1,2 +1,2 @@", "--- a comment", "+new", " same"])
    assert shown == ["bold", "bold", "cyan", "red", "green", None]
