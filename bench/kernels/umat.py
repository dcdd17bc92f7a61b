"""Common operations of OpenCV on `UMat`, for ten frames of 640 by 480 pixels."""

import importlib
import os

import numpy as np

os.environ["OPENCV_OPENCL_DEVICE"] = ":ALL:0"
cv = importlib.import_module("cv2")
generator = np.random.default_rng(1)
for _ in range(10):
    colour = cv.UMat(generator.integers(0, 256, (480, 640, 3), np.uint8))
    grey = cv.cvtColor(colour, cv.COLOR_BGR2GRAY)
    smooth = cv.GaussianBlur(grey, (5, 5), 1)
    slope = cv.magnitude(cv.Sobel(smooth, cv.CV_32F, 1, 0), cv.Sobel(smooth, cv.CV_32F, 0, 1))
    edges = cv.threshold(cv.convertScaleAbs(slope), 60, 255, cv.THRESH_BINARY)[1]
    turn = cv.getRotationMatrix2D((320, 240), 30, 1)
    for result in (cv.dilate(edges, None), cv.medianBlur(grey, 3), cv.pyrDown(grey),
                   cv.equalizeHist(grey), cv.integral(grey), cv.resize(colour, (400, 300)),
                   cv.warpAffine(grey, turn, (640, 480)), cv.transpose(grey)):
        result.get()
    cv.minMaxLoc(slope)
