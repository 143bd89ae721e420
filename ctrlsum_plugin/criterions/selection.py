"""`--criterion selection_bce`, `selection_sampled_bce`, `selection_soft_bce` and `term_bce`."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from ctrlsum_plugin.backends.bilstm import lengths_to_mask
from ctrlsum_plugin.core.config import setting
from ctrlsum_plugin.criterions.base import Criterion
from ctrlsum_plugin.extraction.networks.losses import (
    balanced_bce,
    known_bce,
    selection_bce,
    soft_selection_bce,
    term_bce,
)
from ctrlsum_plugin.extraction.networks.set_loss import set_loss


@register_criterion("selection_bce", dataclass=FairseqDataclass)
class SelectionBce(Criterion):
    """Binary cross-entropy against the oracle, under the oracle's own code."""

    task_name, size_key = "conditional_extraction", "nlabelled"

    def loss(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Any]]:
        logits = model(**sample["net_input"], control=sample["oracle_code"])
        losses = selection_bce(logits, sample["oracle"], sample["net_input"]["lengths"])
        return (losses * sample["labelled"]).sum(), {}


@register_criterion("selection_sampled_bce", dataclass=FairseqDataclass)
class SelectionSampledBce(Criterion):
    """Binary cross-entropy against the soft labels of a code drawn from those a document allows.

    An oracle shows a document under one code only, so a network cannot tell what the code
    changes from what the document does. Here each epoch shows it under another.
    """

    task_name, size_key = "conditional_extraction", "nlabelled"

    def loss(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Any]]:
        labels = sample["soft_labels"][..., :-1]
        allowed = labels.any(dim=1)
        if model.training:
            priority = torch.rand(allowed.shape, device=allowed.device)
        else:
            # The codes take turns by document, so that validation losses can be compared.
            codes = torch.arange(allowed.size(1), device=allowed.device)
            priority = (codes + sample["id"][:, None]) % len(codes)
        control = priority.masked_fill(~allowed, -1).argmax(dim=1)
        wanted = labels.take_along_dim(control[:, None, None], dim=-1).squeeze(-1)
        inputs = sample["net_input"]
        losses = selection_bce(model(**inputs, control=control), wanted, inputs["lengths"])
        return (losses * sample["labelled"]).sum(), {}


@dataclass
class SelectionSoftBceConfig(FairseqDataclass):
    code_weight: float = setting(0.125, "of each code's loss, where no preference has 1")


@register_criterion("selection_soft_bce", dataclass=SelectionSoftBceConfig)
class SelectionSoftBce(Criterion):
    """Binary cross-entropy against the soft labels of every control at once."""

    task_name, size_key = "conditional_extraction", "nlabelled"

    def loss(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Any]]:
        inputs = sample["net_input"]
        losses = soft_selection_bce(model(**inputs), sample["soft_labels"], inputs["lengths"])
        totals = (losses * sample["labelled"][:, None]).sum(dim=0)
        return totals[-1] + self.cfg.code_weight * totals[:-1].sum(), {}


@dataclass
class TermBceConfig(FairseqDataclass):
    code_weight: float = setting(0.125, "of each code's loss, where no preference has 1")
    term_weight: float = setting(0.3, "of the loss on the words that the reference holds")
    pair_weight: float = setting(0.15, "of the loss on its pairs of words")
    aside_weight: float = setting(1.0, "of the loss on captions, where they are marked")
    opener_weight: float = setting(0.1, "of the loss on which sentences can open a text")
    set_weight: float = setting(0.02, "of the scorer's squared error on sets of sentences")
    searched: int = setting(2, "how many documents of each batch teach the scorer of sets")
    coherence_weight: float = setting(1.0, "in a set's reward, beside ROUGE; 0 is ROUGE alone")


@register_criterion("term_bce", dataclass=TermBceConfig)
class TermBce(Criterion):
    """`selection_soft_bce`, and binary cross-entropy for each word, pair, caption and opener.

    The scorer of sets learns by regression, on the sets that its own search finds best.
    """

    task_name = "conditional_extraction"

    def loss(self, model: Any, sample: dict[str, Any]) -> tuple[Tensor, dict[str, Any]]:
        predicted, lengths = model(**sample["net_input"]), sample["net_input"]["lengths"]
        totals = soft_selection_bce(predicted.sentences, sample["soft_labels"], lengths).sum(dim=0)
        pairs, captions = sample["pair_labels"], sample["caption_labels"]
        is_present = lengths_to_mask(lengths, captions.size(1))
        is_known = sample["net_input"]["is_known"][:, None]
        is_marked = (captions >= 0) & is_present & is_known
        openings = model.network.added.opener_logits(sample["opening_hashes"])
        parts = {
            "code": totals[:-1].sum(),
            "term": term_bce(predicted.terms, sample["term_labels"]),
            "pair": known_bce(predicted.pairs, pairs > 0, pairs >= 0),
            "aside": known_bce(predicted.captions, captions > 0, is_marked),
            "opener": balanced_bce(openings, predicted.openers, is_present & is_known),
            "set": set_loss(
                predicted, sample, self.cfg.searched, self.cfg.coherence_weight, model.training
            ),
        }
        weighted = (getattr(self.cfg, f"{name}_weight") * part for name, part in parts.items())
        log = {f"{name}_loss": part.detach() for name, part in parts.items()}
        return sum(weighted, totals[-1]), log
