"""Train a classifier of any design."""

import pandas as pd

from phonanomaly.core import MissingExtraError
from phonanomaly.severity.classifier import Classifier
from phonanomaly.severity.design import NETWORKS, ClassifierDesign
from phonanomaly.severity.fitting import fit_classifier


def check_installed(design: ClassifierDesign) -> None:
    """Call it before the acoustic work."""
    if design.method in NETWORKS:
        try:
            import onnx  # noqa: F401
            import torch  # noqa: F401
        except ImportError as error:
            raise MissingExtraError(f"Training the {design.method.upper()}", "train") from error


def fit(utterances: pd.DataFrame, design: ClassifierDesign, shares_speakers: bool = False) -> Classifier:
    if design.method in NETWORKS:
        from phonanomaly.training.severity_networks import fit_network

        return fit_network(utterances, design, shares_speakers)
    return fit_classifier(utterances, design, shares_speakers)
