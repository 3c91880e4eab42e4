"""The manual's Python sessions print what it shows."""

import doctest
import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
PAGES = [page for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*/*.md")] if "```pycon" in page.read_text()]


@pytest.mark.filterwarnings("ignore::nadir.Remark")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_a_pages_sessions(page: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    monkeypatch.chdir(tmp_path)
    text = re.sub("(?m)^```.*", "", page.read_text())
    session = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(session)
    assert results.attempted > 0
    assert results.failed == 0
