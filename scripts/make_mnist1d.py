"""Generate MNIST-1D with its authors' package: python scripts/make_mnist1d.py OUT.npz

It needs `pip install mnist1d==0.0.2.post1`, whose default arguments give the standard set. The
shipped file is frozen, since stored runs know it by its fingerprint. This script records how it
was made.
"""

import sys

import numpy as np
from mnist1d.data import make_dataset


def generate() -> dict[str, np.ndarray]:
    """The 4,000 training and 1,000 test signals in their own order, in single precision."""
    made = make_dataset()
    return {
        "x_train": made["x"].astype(np.float32),
        "y_train": made["y"].astype(np.uint8),
        "x_test": made["x_test"].astype(np.float32),
        "y_test": made["y_test"].astype(np.uint8),
    }


if __name__ == "__main__":
    np.savez_compressed(sys.argv[1], **generate())
