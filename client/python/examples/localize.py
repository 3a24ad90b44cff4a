"""Where was this photograph taken?  python localize.py MAP IMAGE"""

import sys

import cv2

import wayfix

map_name, path = sys.argv[1:]
image = cv2.imread(path)
if image is None:
    sys.exit(f"cannot read {path}")

result = wayfix.Client().localize(map_name, image)
print(result.status, result.place or result.reason)
