"""A page of plots, for a notebook or a file."""

import html
import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Report:
    """A model's report. A notebook shows it, and `html` is the whole page."""

    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, which needs no other file."""
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and the notebook's apart.
        style = "width: 100%; height: 40em; border: 0; resize: vertical"
        return f'<iframe title="Report" sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
