"""Words that several pages share: references, and abbreviations spelt out."""

ABBREVIATIONS = {
    "CKSVD": "constrained kernel singular value decomposition",
    "DCT": "discrete cosine transform",
    "EMK": "efficient match kernel",
    "HMP": "hierarchical matching pursuit",
    "HOG": "histogram of oriented gradients",
    "K-SVD": "learning atoms by singular value decomposition",
    "KDES": "kernel descriptors",
    "KPCA": "kernel principal component analysis",
    "OMP": "orthogonal matching pursuit",
    "PSNR": "peak signal-to-noise ratio",
    "RANSAC": "random sample consensus",
    "RMS": "root mean square",
    "RMSE": "root mean square error",
    "SIFT": "scale-invariant feature transform",
    "SSIM": "structural similarity",
    "SVM": "support vector machine",
}


def bo_ren_fox(part: str) -> str:
    return f"Bo, Ren and Fox, Kernel Descriptors for Visual Recognition (NIPS 2010), {part}"


def reubold(part: str) -> str:
    return f"Reubold, Kernel Descriptors in comparison with Hierarchical Matching Pursuit, {part}"
