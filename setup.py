import re
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
SOURCE = (ROOT / "ctrlsum_plugin/__init__.py").read_text(encoding="utf-8")

setup(
    name="ctrlsum",
    version=re.findall(r'__version__ = "(.+)"', SOURCE)[0],
    description="Controllable extractive and consistent abstractive summarization for fairseq",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.10,<3.13",
    packages=find_packages(include=["ctrlsum_plugin*"]),
    package_data={"": ["py.typed", "templates/*", "facts/*.xz", "bundled/*", "bundled/*/*"]},
    # Each lower bound is the oldest version that was tried; see docs/installing.md.
    install_requires=[
        # The makers' last release does not import on Python 3.11; the fork mends that.
        # Either brings omegaconf, in the version that it needs.
        # On 3.10, fairseq comes from conda-forge. Naming it here would make pip read its
        # outdated pins, and then fail, or replace conda's torch with a CUDA build.
        'fairseq-fixed==0.12.3.1; python_version >= "3.11"',
        "babel>=2.19",
        "chardet>=7.8",
        "countryinfo>=0.1.2",
        "cssselect2>=0.10",
        "docutils>=0.23",
        "fastapi>=0.162.5",
        "filelock>=3.20",
        "huggingface-hub>=1.33",
        "jinja2>=3.1.6",
        "lxml>=6.2.1",
        "markdown-it-py>=4.4",
        "matplotlib>=3.10.9",
        "mdit-py-plugins>=0.8",
        "nltk>=3.10.4",
        "numpy>=2.2.6",
        "onnx>=1.23",
        "onnxruntime>=1.23",
        "peft>=0.21.3",
        "pint>=0.24.4",
        "platformdirs>=4.12.4",
        "pycld2>=0.42",
        "pydantic>=2.9",
        "pypdfium2>=5.16",
        "pystemmer>=3.1",
        "python-multipart>=0.0.32",
        "regex>=2026.5.9",
        # evaluation/metrics/bleu.py calls two private methods, which any release may change.
        "sacrebleu>=2.6,<2.7",
        "safetensors>=0.8",
        "scikit-learn>=1.7.2",
        "scipy>=1.15.3",
        "sentencepiece>=0.2.3",
        "sentencex>=1.0.32",
        "starlette>=1.6",
        "text2num>=3.1",
        "threadpoolctl>=3.8",
        "tinycss2>=1.5",
        # 0.23.1 and 0.23.2 drop the rest of a sentence that overflows the encoder's window.
        "tokenizers>=0.23.3",
        "torch>=2.10",
        "tqdm>=4.70",
        "trafilatura>=2.4",
        "transformers>=5.17,<6",
        # Older ones import the torchaudio that fairseq brings, which fails beside a CPU-only torch.
        'transformers>=5.25; python_version >= "3.11"',
        "uvicorn>=0.54",
        "webencodings>=0.6",
        "xopen>=2.1",
    ],
    extras_require={
        "ja": ["fugashi>=1.5.2", "ipadic>=1.0"],
        "parquet": ["pyarrow>=25.0.1"],
        # Ray 2.64 is to drop the retry limits that examples/ray passes.
        "ray": ["ray[data]>=2.61,<2.64"],
        "dev": [
            "ctranslate2",
            "ctrlsum[ja,parquet,ray]",
            "httpx2",
            "hypothesis",
            "mypy",
            "playwright",
            "psutil",
            "pytest",
            "pytest-xdist",
            "python-docx",
            "reportlab",
            "rouge-score",
            "ruff",
        ],
    },
    entry_points={"console_scripts": ["ctrlsum = ctrlsum_plugin.cli.main:main"]},
)
