"""For Debian's Python: prints the CPU seconds that OpenCV takes for a frame, on one thread.

yardstick.py decode|orb|sift FOLDER
"""

import sys
import time
from pathlib import Path

import cv2

cv2.setNumThreads(1)
detector = {"decode": None, "orb": cv2.ORB_create(1000), "sift": cv2.SIFT_create()}[sys.argv[1]]
paths = sorted(Path(sys.argv[2]).iterdir())[:100]
start = time.process_time()
for path in paths:
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if detector:
        detector.detectAndCompute(image, None)
print((time.process_time() - start) / len(paths))
