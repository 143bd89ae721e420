"""Load a multi-task model: its tokenizer, its search settings and a backend to run it."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from ctrlsum_plugin.backends.engines import precision_for
from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.core.config import config_from
from ctrlsum_plugin.core.errors import InputError
from ctrlsum_plugin.generation.backend import GenerationBackend
from ctrlsum_plugin.generation.pointer.preprocessor import WordPreprocessor
from ctrlsum_plugin.generation.preprocessor import Preprocessor
from ctrlsum_plugin.generation.pretrained.config import PretrainedConfig
from ctrlsum_plugin.generation.search import SearchConfig
from ctrlsum_plugin.generation.store.preprocessors import model_preprocessor
from ctrlsum_plugin.inference.architectures import torch_network
from ctrlsum_plugin.inference.loading.options import LoadOptions
from ctrlsum_plugin.inference.loading.selector import load_selector
from ctrlsum_plugin.inference.summarizer import Summarizer
from ctrlsum_plugin.inference.writer import BATCH, DOCUMENTS, Specialists, Writer
from ctrlsum_plugin.inference.writing.options import InferenceDefaults
from ctrlsum_plugin.inference.writing.reranking import RankingFeatures
from ctrlsum_plugin.inference.writing.routing import KindClassifier
from ctrlsum_plugin.storage.folders import manifest_errors
from ctrlsum_plugin.storage.model_folder import BUNDLED, MECAB_FOLDER, ModelFolder

logger = logging.getLogger(__name__)


def load_writer(
    folder: ModelFolder,
    options: LoadOptions,
    load_minutes: Callable[[], Summarizer] | None = None,
) -> Writer:
    defaults = _inference_defaults(folder)
    if options.encoder and not defaults.brief_words:
        raise InputError(f"{folder.path}: this model uses no --encoder; leave it out")
    preprocessor = folder_preprocessor(folder)
    searches = _searches(folder, preprocessor)
    # The backend comes before the selector, because it goes on loading in the background.
    backend = _backend(folder, preprocessor, options)
    selector = None
    if defaults.brief_words:
        selector = load_selector(ModelFolder(BUNDLED), LoadOptions(options.encoder, options.cpu))
    writer = Writer(backend, searches, defaults, selector, options.batch_size or BATCH, Checker())

    @cache
    def load_specialist(name: str) -> Writer:
        """A bundled model for one kind of document. It shares the selector and the checker."""
        own = ModelFolder(BUNDLED / name)
        preprocessor = folder_preprocessor(own)
        return replace(
            writer,
            backend=_backend(own, preprocessor, options),
            searches=_searches(own, preprocessor),
            defaults=_inference_defaults(own),
        )

    specialists = None
    if defaults.specialists:
        specialists = Specialists(_kind_classifier(preprocessor), load_specialist)
    return replace(writer, specialists=specialists, load_minutes=load_minutes)


def folder_preprocessor(folder: ModelFolder) -> Preprocessor:
    """The folder's tokenizer and vocabulary. A MeCab dictionary is tried at once."""
    with manifest_errors(folder.path):
        preprocessor = model_preprocessor(folder.manifest["codec"], folder.path)
    if isinstance(preprocessor, WordPreprocessor) and preprocessor.spec.mecab_dict:
        try:
            preprocessor.tokenizer.tokenize("")
        except RuntimeError as error:
            raise InputError(
                f"{folder.path / MECAB_FOLDER}: a file is missing or cut short; "
                "export the folder again"
            ) from error
    return preprocessor


def _inference_defaults(folder: ModelFolder) -> InferenceDefaults:
    with manifest_errors(folder.path):
        defaults = InferenceDefaults(**folder.manifest.get("style", {}))
        # Find an unknown or malformed ranking weight now, and not in the middle of a run.
        for weights in defaults.ranking.values():
            RankingFeatures(**{name: float(weight) for name, weight in weights.items()})
    return defaults


def _searches(folder: ModelFolder, preprocessor: Preprocessor) -> dict[str, SearchConfig]:
    with manifest_errors(folder.path):
        return {
            name: SearchConfig(**folder.manifest["search"][name]) for name in preprocessor.outputs
        }


def _backend(
    folder: ModelFolder, preprocessor: Preprocessor, options: LoadOptions
) -> GenerationBackend:
    """ONNX Runtime in int8 for a pretrained backbone on a CPU, and otherwise torch."""
    with manifest_errors(folder.path):
        if folder.architecture != "multitask_pretrained":
            # The other networks are small, and always run in fp32.
            return _torch_backend(folder, preprocessor, options.cpu, "fp32")
        precision = options.precision
        if any(search.get("hierarchical") for search in folder.manifest["search"].values()):
            # The int8 decoder has no diverse beam search.
            if precision == "int8":
                raise InputError(
                    f"{folder.path}: its hierarchical search cannot run in int8; use fp32 or bf16"
                )
        elif precision_for({"precision": "int8"}, precision, options.cpu) == "int8":
            if backend := _int8_backend(folder, preprocessor):
                return backend
            precision = "auto"
        return _torch_backend(folder, preprocessor, options.cpu, precision)


def _int8_backend(folder: ModelFolder, preprocessor: Preprocessor) -> GenerationBackend | None:
    from ctrlsum_plugin.generation.onnx.backend import OnnxBackend

    config = config_from(PretrainedConfig, folder.manifest["config"])
    try:
        with folder.weight_errors(KeyError, ValueError):
            return OnnxBackend(config, preprocessor, folder.weights())  # type: ignore[arg-type]
    except UnsupportedModel as reason:
        logger.warning(
            f"{folder.path} cannot run in int8 ({reason}), so torch runs it, more slowly"
        )
        return None


def _torch_backend(
    folder: ModelFolder, preprocessor: Preprocessor, cpu: bool, precision: str
) -> GenerationBackend:
    import torch

    from ctrlsum_plugin.backends.hardware import pick_device, pick_dtype
    from ctrlsum_plugin.generation.torch_backend import TorchBackend

    device = pick_device(cpu)
    network = torch_network(folder, preprocessor).eval()
    if bf16 := pick_dtype(precision, device) == torch.bfloat16:
        network.keep_frozen_in_bf16(device)
    return TorchBackend(network.to(device), preprocessor, bf16)


def _kind_classifier(preprocessor: Preprocessor) -> KindClassifier:
    """The category head of the bundled model for long documents tells a text's kind."""
    folder = ModelFolder(BUNDLED / DOCUMENTS)
    theirs, weights = folder_preprocessor(folder), folder.weights()
    tfidf = {part: weights[f"heads.category.bag.{part}"] for part in ("idf", "weight", "bias")}
    # Reading a second copy of the tokenizer would take a tenth of a second.
    tokenize = (preprocessor if preprocessor.identity() == theirs.identity() else theirs).whole_ids
    return KindClassifier(theirs.classes["category"], tfidf, tokenize)
