"""Lays out --help, with the most used options first and then all the options."""

from itertools import groupby

import click

from reportgen.options.settings import OPTIONS

ABOUT = (
    "Rank the rows of FILE, and report whom to act on and what that earns, in an Excel workbook and a web "
    "page. A positive is a row with the outcome that you look for, such as a sale or a fraud."
)
EXAMPLES = (
    "reportgen campaign.csv --label responded --score score --cost 2 --value 30",
    'reportgen people.csv --label red --group-by "educated,employed,married"',
    "reportgen customers.csv --label churned --find-groups",
    "reportgen leaves.xlsx --group-by node --positives events --total cases",
    "reportgen scored.csv --label bought --score old --score new --period month",
)
MOST_USED = (
    "label",
    "positive",
    "score",
    "direction",
    "group_by",
    "find_groups",
    "cost",
    "value",
    "contacts",
    "segment",
    "period",
    "out",
)
FILES = (
    "FILE can be CSV, TSV, Excel (xlsx, xlsm, xlsb, xls), ods, Parquet, Arrow (Feather), JSON Lines, SAS "
    "(sas7bdat, xpt), SPSS (sav) or Stata (dta), and may be compressed with gzip, bzip2, xz or zip. Give - "
    'to read standard input. DuckDB reads a folder, or a pattern in quotes such as "scores/*.csv".'
)
CLOSING = """\b
The --contacts and --outcomes files have their own options for reading,
such as --contacts-sheet and --outcomes-encoding.

\b
To complete options with Tab in bash, run this (or use zsh_source or fish_source):
  eval "$(_REPORTGEN_COMPLETE=bash_source reportgen)"

The exit status is 0 for success, 1 if the report has a --fail-on code, 2 for a problem with the data
or the options, and 3 for an unexpected error.
"""


class HelpfulCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args and not ctx.resilient_parsing:
            formatter = ctx.make_formatter()
            self._write_first_screen(ctx, formatter)
            click.echo(f"{formatter.getvalue()}\nFor every option, run: reportgen --help", err=True)
            ctx.exit(click.UsageError.exit_code)
        return super().parse_args(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        def group_of(parameter: click.Parameter) -> str:
            return OPTIONS[parameter.name].group if parameter.name in OPTIONS else "Help"

        self._write_first_screen(ctx, formatter)
        declared = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        for group, options in groupby(declared, group_of):
            _write_options(group, list(options), ctx, formatter)
        formatter.write_paragraph()
        formatter.write_text(CLOSING)

    def _write_first_screen(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_usage(ctx, formatter)
        formatter.write_paragraph()
        formatter.write_text(ABOUT)
        with formatter.section("Examples"):
            formatter.write_text("\n".join(("\b", *EXAMPLES)))
        by_name = {each.name: each for each in self.params}
        _write_options("Most used", [by_name[name] for name in MOST_USED], ctx, formatter)
        formatter.write_paragraph()
        formatter.write_text(FILES)


def _write_options(
    heading: str, options: list[click.Parameter], ctx: click.Context, formatter: click.HelpFormatter
) -> None:
    if records := [record for each in options if (record := each.get_help_record(ctx))]:
        with formatter.section(heading):
            formatter.write_dl(records)
