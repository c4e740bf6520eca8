"""Families of genes, recognised by their symbols or ids."""

import re
from collections.abc import Callable, Sequence

import numpy as np

# Ensembl's and FlyBase's ids of the mitochondrial genes that code for proteins and ribosomal RNA, with the tRNAs where
# they are numbered in one run.
_MITOCHONDRIAL_IDS = (
    r"ENSG00000(198(888|763|804|712|899|938|840|886|786|695|727)|228253|212907|211459|210082)",
    r"ENSMUSG000000(643(3[6-9]|[45]\d|6[013-9]|7[0-2])|65947)",
    r"FBgn0(0136(7[2-689]|8[013-9]|9\d)|01370\d|013710|262952)",
)
# A genome's name may come first, as in mm10___mt-Nd1; R writes MT.CO1.
_MITOCHONDRIAL = re.compile(
    rf"([^_|]*[_|]+)?mt[-:]|mt[._](nd|co|atp|cyt?b|rnr)|({'|'.join(_MITOCHONDRIAL_IDS)})(?!\d)", re.IGNORECASE
)
_WITHOUT_PREFIX = re.compile(r"(nd[1-6]|nd4l|cox[123]|atp[68]|cytb)$", re.IGNORECASE)  # as NCBI names them
# Not the kinases RPS6KA1 and kin, whose names only begin alike.
_RIBOSOMAL = re.compile(r"^rp(?:[sl]\d+(?:[alxy]\d?)?|sa|lp\d)$", re.IGNORECASE)
_SPIKE_IN = re.compile(r"^ERCC[-._]\d{5}")

# Tirosh et al. 2016, Science 352:189, as Seurat ships them; renamed genes are here under both symbols.
S_PHASE = """
    ATAD2 BLM BRIP1 CASP8AP2 CCNE2 CDC45 CDC6 CDCA7 CENPU CHAF1B CLSPN DSCC1 DTL E2F8 EXO1 FEN1 GINS2 GMNN HELLS MCM2
    MCM4 MCM5 MCM6 MLF1IP MSH2 NASP PCNA POLA1 POLD3 PRIM1 RAD51 RAD51AP1 RFC2 RPA2 RRM1 RRM2 SLBP TIPIN TYMS UBR7
    UHRF1 UNG USP1 WDR76
"""
G2M_PHASE = """
    ANLN ANP32E AURKA AURKB BIRC5 BUB1 CBX5 CCNB2 CDC20 CDC25C CDCA2 CDCA3 CDCA8 CDK1 CENPA CENPE CENPF CKAP2 CKAP2L
    CKAP5 CKS1B CKS2 CTCF DLGAP5 ECT2 FAM64A G2E3 GAS2L3 GTSE1 HJURP HMGB2 HMMR HN1 JPT1 KIF11 KIF20B KIF23 KIF2C LBR
    MKI67 NCAPD2 NDC80 NEK2 NUF2 NUSAP1 PIMREG PSRC1 RANGAP1 SMC4 TACC3 TMPO TOP2A TPX2 TTK TUBB4B UBE2C
"""

Names = Sequence[str] | np.ndarray


def mitochondrial(genes: Names) -> np.ndarray:
    found = _matching(_MITOCHONDRIAL.match, genes)
    if found.any():
        return found
    bare = _matching(_WITHOUT_PREFIX.match, genes)  # alone, COX2 may be another gene's old name
    return bare if bare.sum() >= 8 else found


def ribosomal(genes: Names) -> np.ndarray:
    return _matching(_RIBOSOMAL.match, genes)


def spike_ins(genes: Names) -> np.ndarray:
    return _matching(_SPIKE_IN.match, genes)


def listed(symbols: str, genes: Names) -> np.ndarray:
    """In any letter case, so that human symbols find the mouse's."""
    wanted = set(symbols.split())
    return _matching(lambda gene: gene.upper() in wanted, genes)


def _matching(test: Callable[[str], object], genes: Names) -> np.ndarray:
    return np.fromiter(map(bool, map(test, genes)), bool, len(genes))
