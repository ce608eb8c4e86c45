"""The `sae-audit` command: arguments in, exit status out. The work is in `sae_audit.api`."""

import atexit
import gc
import io
import json
import logging
import os
import sys
import traceback
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from sae_audit import api
from sae_audit.errors import InputError
from sae_audit.report import terminal

EXPIRED, BAD_INPUT, CANNOT_CHECK, FAULT = 1, 2, 3, 70
_EXITS = {"valid": 0, "expired": EXPIRED, "cannot_check": CANNOT_CHECK}

app = typer.Typer(
    help="Test a claim about a sparse-autoencoder latent, and get a receipt for what the evidence "
    "licenses. Start with `sae-audit init DIR`.",
    epilog="Exit status: 0 done (a claim that fails is a result), 1 expired, 2 bad input, "
    "3 cannot check.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

ClaimFile = Annotated[Path, Argument(metavar="CLAIM.yaml", help="The claim file.")]
ReceiptFile = Annotated[Path, Argument(metavar="RECEIPT.json", help="What `run` wrote.")]
Sae = Annotated[str, Argument(help='A sae-lens folder, or "release:id".')]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to write to.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def _quietly(verb: Any, *arguments: Any, **options: Any) -> Any:
    """Whatever a library prints goes to stderr, so that stdout holds the result alone."""
    with redirect_stdout(sys.stderr):
        return verb(*arguments, **options)


@app.callback(invoke_without_command=True)
def _options(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        from importlib.metadata import version as installed

        print(installed("sae-audit"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


@app.command()
def known_world() -> None:
    """Audit a world whose features are known. No download."""
    from sae_audit.studies.known_world.table import print_known_world

    print_known_world()


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="Nothing in it is overwritten.")],
    neuronpedia: Annotated[
        str | None, Option(metavar="URL", help="Write a claim about this latent instead.")
    ] = None,
) -> None:
    """Write a worked example, and print the commands that run it."""
    terminal.say(*api.init(folder, neuronpedia=neuronpedia))


@app.command()
def peek(claim: ClaimFile, text: str, as_json: AsJson = False) -> None:
    """Show the latent's activation on each token of a text."""
    terminal.show_table(_quietly(api.peek, claim, text), as_json)


@app.command()
def train(
    model: Annotated[str, Option(help="A hub id or a folder.")],
    site: Annotated[str, Option(metavar="HOOK", help="Such as blocks.3.hook_resid_post.")],
    text: Annotated[str, Option(help="A text file, a folder or a hub data set.")],
    out: Annotated[Path, Option(metavar="DIR", help="Receives seed0, seed1 and so on.")],
    width: Annotated[int, Option(help="Latents in a dictionary.")] = 4096,
    k: Annotated[int, Option(help="Active latents a token.")] = 32,
    architecture: Literal["topk", "l1"] = "topk",
    seed: Annotated[
        list[int] | None, Option(help="Repeat for more dictionaries.  [default: 0]")
    ] = None,
    tokens: Annotated[int, Option(help="Most tokens to read.")] = 500_000,
    samples: Annotated[int, Option(help="Tokens trained on, repeats included.")] = 2_000_000,
    context_size: int = 128,
    batch_size: int = 1024,
    learning_rate: float = 3e-3,
    revision: Annotated[str | None, Option(help="The model's commit or tag.")] = None,
    device: Device = "auto",
) -> None:
    """Train dictionaries in sae-lens format."""
    trained = _quietly(
        api.train,
        *(model, site, text, out),
        width=width,
        k=k,
        architecture=architecture,
        seeds=seed or [0],
        tokens=tokens,
        samples=samples,
        context_size=context_size,
        batch_size=batch_size,
        learning_rate=learning_rate,
        revision=revision,
        device=device,
    )
    terminal.show_trained(trained)


@app.command()
def find(
    claim: ClaimFile,
    top: Annotated[int, Option(min=1, help="How many to show.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Rank candidate latents on the discover split."""
    terminal.show_table(_quietly(api.find, claim, top), as_json)


@app.command()
def run(
    claim: ClaimFile,
    out: Out,
    text: Annotated[bool, Option(help="Whether the report quotes cases.")] = True,
) -> None:
    """Audit a claim: DIR/receipt.json and DIR/report.html."""
    terminal.show_receipt(_quietly(api.run, claim, out, text=text), out)


@app.command()
def verify(
    receipt: ReceiptFile,
    replay: Annotated[bool, Option("--replay", help="Also run the audit again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether a receipt still holds, or what expired it."""
    validity = _quietly(api.verify, receipt, replay)
    terminal.show_validity(validity, replay, as_json)
    raise typer.Exit(_EXITS[validity.status])


@app.command()
def report(
    receipt: ReceiptFile,
    out: Annotated[Path, Option(metavar="PAGE.html", help="The file to write.")],
) -> None:
    """Make a report from a receipt alone. It quotes no case."""
    api.report(receipt, out)
    terminal.say(f"Report: {out}")


@app.command()
def match(
    sae_a: Sae,
    sae_b: Sae,
    threshold: Annotated[float, Option(help="Least cosine of a shared latent.")] = 0.7,
    partners: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write each latent's partner.")
    ] = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Measure how many latents two dictionaries share."""
    matching = _quietly(api.match, sae_a, sae_b, threshold=threshold, device=device)
    if partners:
        matching.write_partners(partners)
    terminal.show_summary(matching.summary(), as_json)


@app.command()
def absorption(
    sae: Sae,
    out: Out,
    model: Annotated[str | None, Option(help="By default, the dictionary's own.")] = None,
    revision: Annotated[str | None, Option(help="So too.")] = None,
    site: Annotated[str | None, Option(metavar="HOOK", help="So too.")] = None,
    words_a_letter: Annotated[int | None, Option(help="By default, all of them.")] = None,
    ablated_a_letter: Annotated[int, Option(help="Missed words that are ablated.")] = 10,
    seed: int = 0,
    device: Device = "auto",
) -> None:
    """Measure feature absorption on the first-letter task."""
    found = _quietly(
        api.absorption,
        *(sae, out),
        model=model,
        revision=revision,
        site=site,
        words_a_letter=words_a_letter,
        ablated_a_letter=ablated_a_letter,
        seed=seed,
        device=device,
    )
    terminal.say(*str(found).split("\n"), f"Tables: {out}")


@app.command()
def monitor(
    receipt: ReceiptFile,
    drafts: Annotated[str, Argument(metavar="DRAFTS", help='A table of drafts, or "-" for stdin.')],
    out: Out,
) -> None:
    """Score drafts under a receipt, and queue alerts for review."""
    from sae_audit.monitor.licence import RefusedReceiptError

    try:
        terminal.show_summary(asdict(_quietly(api.monitor, receipt, drafts, out)))
    except RefusedReceiptError as error:
        terminal.complain(str(error))
        raise typer.Exit(_EXITS.get(error.code, BAD_INPUT)) from error


@app.command()
def review(
    folder: Annotated[Path, Argument(metavar="DIR", help="What `monitor` wrote.")],
    alert: Annotated[str | None, Argument(help="An alert's id.")] = None,
    outcome: Annotated[Literal["confirmed", "false_alarm", "unclear"] | None, Argument()] = None,
    note: str = "",
) -> None:
    """List the open alerts, or record what became of one."""
    from sae_audit.monitor.review import open_alerts, record_review

    if alert is None:
        for entry in open_alerts(folder):
            print(json.dumps(entry))
    elif outcome is None:
        raise InputError(f"{alert}: add its outcome: confirmed, false_alarm or unclear")
    else:
        print(json.dumps(record_review(folder, alert, outcome, note)))


@app.command()
def cite(path: Path) -> None:
    """Print BibTeX for a committed result."""
    print(api.cite(path))


def main(arguments: Sequence[str] | None = None) -> int:
    _hush_libraries()
    atexit.register(gc.freeze)  # a last sweep of torch's and sae-lens's objects takes a second
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack a token's script
    try:
        return app(arguments, prog_name="sae-audit", standalone_mode=False) or 0
    except typer.TyperException as error:
        terminal.complain(f"{error.format_message()} See `sae-audit --help`.")
    except InputError as error:
        terminal.complain(str(error))
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        terminal.complain(f"{where}{error.strerror or error}; check the path and the free space")
    except Exception:
        # Python's own status for this is 1, which would read as an expired receipt.
        traceback.print_exc()
        return FAULT
    return BAD_INPUT


def _hush_libraries() -> None:
    settings = {
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "DO_NOT_TRACK": "1",
        "WANDB_MODE": "disabled",
        "TRANSFORMERS_VERBOSITY": "error",
        "HF_HUB_DISABLE_PROGRESS_BARS": str(int(not sys.stderr.isatty())),
    }
    os.environ.update(settings | os.environ)
    logging.disable(logging.WARNING)
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
