"""Defines the `reportgen` command from the declared options, and lays out its --help."""

import gc
import io
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from typing import TYPE_CHECKING, Any, NoReturn

import click

from reportgen.errors import InputError
from reportgen.options import parsing
from reportgen.options.parsing import bands
from reportgen.options.settings import OPTIONS, Settings
from reportgen.version import __version__

# Lays out --help, with the most used options first and then all the options.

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


# Defines the `reportgen` command from the declared options.

if TYPE_CHECKING:
    from pathlib import Path

    from reportgen.api import Report

FINDING_RAISED, BAD_INPUT, UNEXPECTED_ERROR, INTERRUPTED, OUTPUT_CLOSED = 1, 2, 3, 130, 141
PATIENCE = 0.7  # seconds of work before a progress bar is worth showing


def _parameters() -> Iterator[click.Parameter]:
    yield click.Argument(["file"], required=False, type=click.Path(allow_dash=True, readable=False))
    for name, option in OPTIONS.items():
        flag, default = parsing.flag_of(name), getattr(Settings, name)
        if option.parse is parsing.switch:
            yield click.Option([flag], is_flag=True, default=None, help=option.help)
            continue
        # Every option may be repeated here, so that a repeat is caught and not silently dropped.
        yield click.Option(
            [flag],
            multiple=True,
            metavar=option.metavar,
            hidden=not option.in_help,
            help=f"{option.help} Default: {default}." if default else option.help,
            type=click.Path(readable=False) if option.parse in (parsing.path, parsing.paths) else str,
            shell_complete=_completer(option.choices),
        )


def _completer(choices: tuple[str, ...]) -> Callable[..., list[str]] | None:
    if not choices:
        return None
    return lambda _context, _parameter, start: [choice for choice in choices if choice.startswith(start)]


def _option_value(name: str, typed: Any) -> Any:
    parse = OPTIONS[name].parse
    if not isinstance(typed, tuple) or not typed:
        return typed or None
    if parse is parsing.comma_separated:
        return [part for each in typed for part in parse(each)]
    if parse in (parsing.texts, parsing.paths, bands):
        return typed
    if len(set(typed)) > 1:
        raise InputError(f"{parsing.flag_of(name)} takes one value, and was given {len(typed)}.")
    return typed[0]


def _main(file: str | None, **typed: Any) -> None:
    try:
        raised = _make_report(file, {name: _option_value(name, value) for name, value in typed.items()})
    except InputError as error:
        _exit_with(f"Error: {error.message}", BAD_INPUT)
    except MemoryError:
        _exit_with(
            "Error: the data does not fit in memory. Let DuckDB count it, with --engine duckdb.", BAD_INPUT
        )
    except KeyboardInterrupt:
        _exit_with("\nInterrupted.", INTERRUPTED)
    except BrokenPipeError:  # for which click would exit with the status of --fail-on
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(OUTPUT_CLOSED)
    if raised:
        _exit_with(f"Failing on: {', '.join(raised)}.", FINDING_RAISED)


def _exit_with(message: str, status: int) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(status)


def _make_report(file: str | None, given: dict[str, Any]) -> list[str]:
    """Make the report, and return the codes of its findings that --fail-on names."""
    from reportgen.api import Report
    from reportgen.outputs.saving import Destination, input_paths, stem_of, suffixes_asked_for
    from reportgen.pipeline import settings_from

    notices: list[str] = []
    settings = settings_from(given, tell=notices.append)
    if file is None and settings.query is None:
        raise InputError("Name the file to report on, as in: reportgen campaign.csv. See --help.")
    # Before the work, which can take a while, and again before writing.
    destination = Destination(stem_of(file, settings.out), input_paths(file, settings), settings.force)
    destination.check(suffixes_asked_for(settings))
    label = "Finding groups" if settings.find_groups else "Reading"
    with _progress_bar(label, wanted=sys.stderr.isatty() and not settings.quiet) as progress:
        report = Report(file, settings, progress)
    _print(report, settings, report.save(tell=notices.append), notices)
    return sorted({finding.code for finding in report.findings} & set(settings.fail_on))


def _print(report: "Report", settings: Settings, written: "list[Path]", notices: list[str]) -> None:
    from reportgen.formulas.text import plain
    from reportgen.outputs.terminal import summary_text, warning_lines

    colour = False if os.environ.get("NO_COLOR") else None  # None leaves it to whether this is a terminal
    if settings.json:
        click.echo(report.to_json())
    elif not settings.quiet:
        text = summary_text(
            report.description, warnings=False, bold=lambda words: click.style(words, bold=True)
        )
        click.echo(text + "\n", color=colour)
        if report.contacts:
            click.echo(report.contacts.message + "\n")
        for path in written:
            click.echo(f"Wrote {plain(str(path), 1000)}")
    if not settings.quiet:
        for notice in notices:
            click.echo(notice, err=True)
        for line in warning_lines(report.description):
            click.secho(line, err=True, fg="yellow", color=colour)


@contextmanager
def _progress_bar(label: str, wanted: bool) -> Iterator[Callable[[float], None] | None]:
    started = time.monotonic()
    bars: list[Any] = []

    def advance(done: float) -> None:
        if not bars and done < 1 and time.monotonic() - started >= PATIENCE:
            bars.append(stack.enter_context(click.progressbar(length=100, label=label, file=sys.stderr)))
        for bar in bars:
            bar.update(int(done * 100) - bar.pos)

    with ExitStack() as stack:
        yield advance if wanted else None


command = click.version_option(__version__, prog_name="reportgen", message="%(prog)s %(version)s")(
    HelpfulCommand(
        "reportgen",
        params=list(_parameters()),
        callback=_main,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
)


def run() -> None:
    # A run is short and makes almost no cycles, so looking for them is wasted time.
    gc.disable()
    # Nothing here multiplies matrices, so numpy need not start threads for that.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Being told to stop then tidies up as Ctrl-C does: drafts of files, and DuckDB's spill folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        # On Windows, click would expand a quoted pattern that is meant for DuckDB.
        command.main(prog_name="reportgen", windows_expand_args=False)
    except (SystemExit, KeyboardInterrupt):
        raise
    except BaseException:  # a panic in Polars is no Exception
        _exit_with(
            f"{traceback.format_exc()}\nError: reportgen stopped on an error that it did not expect. "
            "Please report it, with the command and the lines above.",
            UNEXPECTED_ERROR,
        )
    finally:
        gc.freeze()
