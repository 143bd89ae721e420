"""Results as one HTML page that needs no other file and runs no script."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from ctrlsum_plugin.core.document import Passage, joined
from ctrlsum_plugin.core.outputs import OUTPUT_FIELDS
from ctrlsum_plugin.evaluation.inputs.references import References
from ctrlsum_plugin.evaluation.inputs.systems import System
from ctrlsum_plugin.evaluation.reports.plots import section_plots
from ctrlsum_plugin.evaluation.reports.tables import REFERENCES, legend, sections, signatures
from ctrlsum_plugin.evaluation.results import Results

_EXAMPLES = 5
_SHOWN_CHARACTERS = 5_000


def html_report(results: Results, references: References, systems: Sequence[System]) -> str:
    environment = Environment(
        loader=PackageLoader("ctrlsum_plugin"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Evenly spaced, so that no one picks the flattering ones.
    documents = len(references.documents)
    shown = sorted({documents * n // _EXAMPLES for n in range(_EXAMPLES)})
    return environment.get_template("report.html").render(
        references=references.path,
        legend=legend(results),
        sections=[(part, section_plots(results, part.name)) for part in sections(results)],
        examples=[_example(position, references, systems) for position in shown],
        signatures=signatures(results),
    )


def _example(position: int, references: References, systems: Sequence[System]) -> tuple:
    """Its id and text, and the fields of the references and then of each system."""
    document = references.documents[position]
    written = [
        (system.name, {name: texts[position] for name, texts in system.fields.items()})
        for system in systems
    ]
    outputs = [
        (name, {field: _shown(fields[field]) for field in OUTPUT_FIELDS if field in fields})
        for name, fields in [(REFERENCES, document.references), *written]
        if fields
    ]
    return document.id, _shown(document.text), outputs


def _shown(passage: Passage) -> str:
    text = joined(passage)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]} […]"
