"""Everyday OpenCV, which runs a UMat's operations in OpenCL. It saves each result."""

import sys

import cv2
import numpy as np

picture = cv2.UMat(np.random.default_rng(0).integers(0, 256, (45, 70, 3), np.uint8))
grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
results = {
    "grey": grey,
    "blurred": cv2.GaussianBlur(grey, (5, 5), 1.2),
    "edges": cv2.Sobel(grey, cv2.CV_16S, 1, 0),
    "median": cv2.medianBlur(grey, 3),
    "eroded": cv2.erode(grey, np.ones((3, 3), np.uint8)),
    "bright": cv2.threshold(grey, 128, 255, cv2.THRESH_BINARY)[1],
    "larger": cv2.resize(picture, (101, 64)),
    "turned": cv2.transpose(grey),
    "equalised": cv2.equalizeHist(grey),
}
np.savez(sys.argv[1], **{name: result.get() for name, result in results.items()})
