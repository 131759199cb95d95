"""Markdown tables, printed a row at a time as each is measured."""


class Table:
    def __init__(self, title: str, *columns: str) -> None:
        self.widths = [max(len(column), 13) for column in columns]
        print(f"\n## {title}\n")
        self.row(*columns)
        self.row(*("-" * (width - 1) + ":" for width in self.widths))

    def row(self, *cells: str) -> None:
        padded = (cell.rjust(width) for cell, width in zip(cells, self.widths, strict=True))
        print("|", " | ".join(padded), "|", flush=True)
