"""Drivers' conventions for pictures, range and calibration."""

import itertools
import struct

import cv2
import numpy as np
import pytest
from bags import GREY, ROS, SIZE, K, images, read
from ros_messages import Ros
from rosbags import rosbag1
from rosbags.typesys import get_types_from_msg
from videos import packets

from support.programs import run_wayfix
from support.recordings import read_yaml
from wayfix.bag.cli import main
from wayfix.geometry import rigid
from wayfix.ros import messages, rvl

RANDOM = np.random.default_rng(0)
TWO_METRES = np.full((6, 8), 2000, "<u2")
VIDEO_TYPES = {
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": "std_msgs/Header header\nint32 width\n"
    "int32 height\nstring encoding\nuint64 pts\nuint8 flags\nbool is_bigendian\nuint8[] data",
    "foxglove_msgs/msg/CompressedVideo": "builtin_interfaces/Time timestamp\nstring frame_id\n"
    "uint8[] data\nstring format",
}
for name, definition in VIDEO_TYPES.items():
    ROS.store.register(get_types_from_msg(definition, name))


def projection(offset_m, centre):
    return [50, 0, centre[0], -50 * offset_m, 0, 51, centre[1], 0, 0, 0, 1, 0]


# Video


def video_message(kind, time_s, data, form):
    header, content = ROS.header(time_s, "eye"), np.frombuffer(data, np.uint8)
    if kind == "ffmpeg":
        fields = (header, 64, 48, form, 0, 0, False, content)
        return ROS.make("ffmpeg_image_transport_msgs/FFMPEGPacket", *fields)
    if kind == "foxglove":
        return ROS.make("foxglove_msgs/CompressedVideo", header.stamp, "eye", content, form)
    return ROS.compressed(time_s, data, form)


def assert_pictures_are(out, numbers):
    assert np.loadtxt(out / "times.txt").tolist() == [1 + number for number in numbers]
    brightness = [read(path).mean() for path in sorted(out.glob("rgb/*"))]
    np.testing.assert_allclose(brightness, [20 * number for number in numbers], atol=5)


@pytest.mark.parametrize(
    ("kind", "encoder", "form"),
    [
        ("compressed", "libx264", "h264"),
        ("compressed", "libx264", ""),
        ("ffmpeg", "libx264", "h264_nvenc"),
        ("ffmpeg", "libx265", "hevc;nv12;bgr8"),
        ("foxglove", "libx264", "h264"),
    ],
)
def test_video_is_decoded_whole_and_thinned_afterwards(convert, out, kind, encoder, form):
    stream = [("/v", video_message(kind, 1 + i, data, form)) for i, data in packets(encoder, 0)]

    convert(stream, "--rate", "0.25")

    assert_pictures_are(out, [0, 4, 8])


@pytest.mark.parametrize("stamped_as_sent", [False, True])
def test_reordered_pictures_get_their_own_times(convert, out, stamped_as_sent):
    sent = packets("libx264", 2)
    assert [number for number, _ in sent] != list(range(12))
    if stamped_as_sent:
        sent = [(index, data) for index, (_, data) in enumerate(sent)]

    convert([("/v", ROS.compressed(1 + number, data, "h264")) for number, data in sent])

    assert_pictures_are(out, range(12))


@pytest.mark.parametrize("b_frames", [0, 2])
def test_video_joined_late_begins_at_a_key_frame(convert, out, b_frames):
    sent = packets("libx264", b_frames)[2:]

    printed = convert([("/v", ROS.compressed(1 + i, data, "h264")) for i, data in sent])

    assert_pictures_are(out, range(6, 12))
    assert "Left out 4 messages of /v: H.264 video gives no pictures until" in printed


def test_pictures_predicted_from_a_damaged_packet_are_left_out(convert, out):
    sent = packets("libx264", 0)
    sent[2] = (2, sent[2][1][:5] + b"\0\0\3" * 9)

    convert([("/v", ROS.compressed(1 + i, data, "h264")) for i, data in sent])

    assert_pictures_are(out, [0, 1, *range(6, 12)])


# Stills


def test_jpeg_is_left_out_only_if_pixels_are_missing(convert, out):
    whole = cv2.imencode(".jpg", RANDOM.integers(0, 256, (64, 64, 3), np.uint8))[1].tobytes()
    half = whole[: len(whole) // 2]
    blank = cv2.imencode(".jpg", np.full((64, 64), 128, np.uint8))[1].tobytes()
    contents = [whole[:-2], whole + bytes(99), blank, half, half + b"\xff\xd9", half + bytes(99)]

    printed = convert([("/c", ROS.compressed(1 + i, data)) for i, data in enumerate(contents)])

    assert np.loadtxt(out / "times.txt").tolist() == [1, 2, 3]
    assert (out / "rgb/000000.jpg").read_bytes() == whole
    assert "Left out 3 messages of /c: the JPEG is cut short" in printed


def test_exif_rotation_is_ignored_as_ros_ignores_it(convert, out):
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 6, 0)
    jpeg = cv2.imencode(".jpg", GREY)[1].tobytes()
    tagged = jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]

    convert([("/c", ROS.compressed(1, tagged))])

    assert cv2.imread(str(out / "rgb/000000.jpg")).shape == (6, 8, 3)


def test_compressed_bayer_mosaic_gets_its_colour(convert, out):
    mosaic = cv2.imencode(".png", np.tile(np.uint8([[255, 0], [0, 0]]), (3, 4)))[1].tobytes()

    convert([("/c", ROS.compressed(1, mosaic, "bayer_rggb8; png compressed "))])

    np.testing.assert_allclose(read(out / "rgb/000000.jpg")[3, 4], [0, 0, 255], atol=4)


@pytest.mark.parametrize(("encoding", "dtype"), [("16UC1", "<u2"), ("32FC1", "<f4")])
def test_thermal_frames_are_pictures_and_keep_their_values(convert, out, encoding, dtype):
    heat = (29315 + np.arange(48).reshape(6, 8)).astype(dtype)

    convert([("/thermal/image_raw", ROS.image(1, heat, encoding))])

    assert (read(next(out.glob("rgb/*"))) == heat).all()


# Depth and disparity


def rvl_code(depth):
    numbers, before = [], 0
    runs = [list(run) for _, run in itertools.groupby(depth.ravel().tolist(), bool)]
    runs = [[]] * bool(runs[0][0]) + runs + [[]]
    for zeros, values in zip(runs[::2], runs[1::2], strict=False):
        numbers += [len(zeros), len(values)]
        for value in values:
            numbers.append(2 * (value - before) if value >= before else 2 * (before - value) - 1)
            before = value
    digits = ""
    for number in numbers:
        *low, high = reversed(f"{number:o}")
        digits += "".join(f"{int(digit) + 8:x}" for digit in low) + high
    words = bytes.fromhex(digits + "0" * (-len(digits) % 8))
    return np.frombuffer(words, ">u4").astype("<u4").tobytes()


def test_rvl_example_worked_by_hand():
    # One zero, two values; +9 is 18, which is 2 then 2 in octal; -1 is 1; one zero, no values.
    assert rvl.decode(struct.pack("<I", 0x12A21100), 2, 2).tolist() == [[0, 9], [8, 0]]


@pytest.mark.parametrize("share_known", [0, 0.5, 1])
def test_rvl_is_lossless_and_refuses_a_cut_code(share_known):
    depth = RANDOM.integers(1, 2**16, (30, 40)) * (RANDOM.random((30, 40)) < share_known)
    code = rvl_code(depth)

    assert (rvl.decode(code, 40, 30) == depth).all()
    with pytest.raises(ValueError, match="damaged"):
        rvl.decode(code[:-4], 40, 30)
    with pytest.raises(ValueError, match="must have 1 to"):
        rvl.decode(code, 2**31, 2**31)


@pytest.mark.parametrize(("source", "count"), [("16UC1", 2500), ("32FC1", 3000)])
def test_rvl_depth_becomes_millimetres(convert, out, source, count):
    header = struct.pack("<iffII", 0, 10000, -1000, *SIZE)
    code = rvl_code(np.tile([count, 0], (6, 4)))
    depth = ROS.compressed(1, header + code, f"{source}; compressedDepth rvl")

    convert([*images(1), ("/cam/depth/compressedDepth", depth)])

    assert read(out / "depth/000000.png")[0, :2].tolist() == [2500, 0]


@pytest.mark.parametrize(
    ("topic", "is_depth"),
    [
        ("/oak/stereo/image_raw", True),
        ("/camera/aligned_depth_to_infra1/image_raw", True),
        ("/depth_camera/ir/image_raw", False),
        ("/stereo/left/image_raw", False),
        ("/camera/depth/confidence", False),
        ("/lepton/image_raw", False),
    ],
)
def test_sixteen_bits_are_depth_or_are_named(convert, out, topic, is_depth):
    other = (topic, ROS.image(1, TWO_METRES, "16UC1"))

    printed = convert([*images(1), other], "--image", "/cam/image_raw")

    assert (out / "depth").exists() == is_depth
    assert printed.count(topic) == 1


def test_range_of_half_the_size_is_scaled_without_blending(convert, out):
    depth = np.tile(np.array([1000, 3000], "<u2"), (3, 2))

    convert([*images(1), ("/cam/depth", ROS.image(1, depth, "16UC1"))])

    assert read(out / "depth/000000.png").tolist() == [[1000, 1000, 3000, 3000] * 2] * 6


def test_disparity_grows_with_its_picture(convert, out):
    convert([*images(1), ("/d", ROS.disparity(1, np.full((3, 4), 5, "<f4"), 0.1, least=0))])

    assert (read(out / "disparity/000000.pfm") == np.full((6, 8), 10)).all()


@pytest.mark.parametrize(
    ("depth", "cause"),
    [
        (ROS.image(1, TWO_METRES[:4], "16UC1"), "is 8 x 4, but the images are 8 x 6"),
        (ROS.image(1, TWO_METRES * 0, "16UC1"), "no pixel has a depth"),
        (ROS.image(500, TWO_METRES, "16UC1"), "on another clock"),
        (ROS.compressed(1, b"\xff\xd8" * 20, "16UC1; jpeg compressed"), "neither a 16-bit PNG"),
    ],
)
def test_unusable_depth_gets_a_line(convert, out, depth, cause):
    assert cause in convert([*images(1), ("/cam/depth", depth)])
    assert not (out / "depth").exists()


@pytest.mark.parametrize(
    ("values", "baseline_m", "least", "expected"),
    [
        ([-3, np.nan], 0.12, 0.4, [3, 0]),
        ([-3, -70], 0.12, 200, [3, 70]),  # A ZED's least disparity is that of its nearest depth.
        ([-3, -np.inf], -0.12, -200, [3, 0]),
        ([-1, -1], 0.12, 0, [0, 0]),  # stereo_image_proc, with no match at all.
        ([-2, 5], 0.12, -16, [0, 5]),
    ],
)
def test_only_a_zeds_disparities_change_sign(values, baseline_m, least, expected):
    message = ROS.disparity(1, np.array([values], "<f4"), baseline_m, least)

    assert np.frombuffer(messages.range_of(message).image.data, "<f4").tolist() == expected


def test_zeds_depth_comes_before_its_disparity_and_confidence(convert, out):
    metres = np.full((6, 8), 2, "<f4")
    printed = convert(
        [
            *images(1, topic="/zed/left/image_rect_color"),
            ("/zed/depth/depth_registered", ROS.image(1, metres, "32FC1")),
            ("/zed/confidence/confidence_map", ROS.image(1, metres * 9, "32FC1")),
            ("/zed/disparity/disparity_image", ROS.disparity(1, -metres, 0.12, least=200)),
        ]
    )

    assert (read(out / "depth/000000.png") == 2000).all()
    assert printed.count("confidence_map") == printed.count("disparity_image") == 1


# Depth from a camera 10 cm to the left, with half the focal length.

COLOUR_K = [200, 0, 79.5, 0, 200, 59.5, 0, 0, 1]
DEPTH_K = [100, 0, 79.5, 0, 100, 59.5, 0, 0, 1]
COLOUR_FROM_DEPTH = rigid((-0.1, 0, 0), (0, 0, 0, 1))


def post_before_wall(count_m):
    """A post from x = 0 to 0.2 m at 1 m, before a wall at 4 m."""
    depth = np.full((120, 160), 4 / count_m)
    depth[:, 80:100] = 1 / count_m
    return np.rint(depth).astype("<u2")


def assert_post_is_centred(out):
    row = read(out / "depth/000000.png")[60]
    assert (row[63:97] == 1000).all()
    assert (row[:57] == 4000).all()
    assert (row[103:112] == 0).all()  # The post hid this part of the wall from the depth camera.
    assert (row[118:] == 4000).all()


@pytest.mark.parametrize("tf_topic", ["/tf_static", "/tf"])
def test_depth_from_a_neighbouring_camera_is_reprojected_through_tf(convert, out, tf_topic):
    convert(
        [
            ("/color/image_raw", ROS.image(1, np.zeros((120, 160), np.uint8), "mono8")),
            ("/color/camera_info", ROS.camera_info((160, 120), COLOUR_K)),
            ("/depth/image_raw", ROS.image(1, post_before_wall(0.001), "16UC1", "tof")),
            ("/depth/camera_info", ROS.camera_info((160, 120), DEPTH_K, frame="tof")),
            (tf_topic, ROS.tf(1, "eye", "tof", COLOUR_FROM_DEPTH)),
        ]
    )

    assert_post_is_centred(out)


def write_viewer_bag(path, *, extrinsics, unit_in_image):
    ros = Ros(1)
    colour, depth = "/device_0/sensor_1/Color_0", "/device_0/sensor_0/Depth_0"
    lens = {"d": [1e-4, 0, 0, 0, 0], "model": "Inverse Brown Conrady", "frame": ""}
    topics = {
        f"{colour}/image/data": ros.image(1, np.zeros((120, 160, 2), np.uint8), "YUYV", "0"),
        f"{depth}/image/data": ros.image(1, post_before_wall(0.0001), "mono16", "0"),
        f"{colour}/info/camera_info": ros.camera_info((160, 120), COLOUR_K, **lens),
        f"{depth}/info/camera_info": ros.camera_info((160, 120), DEPTH_K, frame=""),
    }
    if extrinsics:
        topics[f"{colour}/tf/0"] = ros.pose(COLOUR_FROM_DEPTH, "Transform", "Vector3")
        topics[f"{depth}/tf/0"] = ros.pose(np.eye(4), "Transform", "Vector3")
    if not unit_in_image:
        topics["/device_0/sensor_0/option/Depth Units/value"] = ros.make("std_msgs/Float32", 1e-4)
    with rosbag1.Writer(path) as writer:
        for topic, message in topics.items():
            data = bytes(ros.store.serialize_ros1(message, message.__msgtype__))
            if unit_in_image and topic.endswith("image/data"):
                data += struct.pack("<f", 1e-4 if "Depth" in topic else 0)
            connection = writer.add_connection(topic, message.__msgtype__, typestore=ros.store)
            writer.write(connection, 1, data)
    return str(path)


@pytest.mark.parametrize("unit_in_image", [False, True])
def test_realsense_viewers_depth_is_scaled_and_reprojected(tmp_path, out, unit_in_image):
    bag = write_viewer_bag(tmp_path / "viewer.bag", extrinsics=True, unit_in_image=unit_in_image)

    main([bag, str(out)])

    assert_post_is_centred(out)
    assert read_yaml(out / "camera.yaml")["camera_matrix"]["data"] == COLOUR_K


def test_realsense_viewers_depth_is_never_taken_as_registered(tmp_path, out, capsys):
    bag = write_viewer_bag(tmp_path / "viewer.bag", extrinsics=False, unit_in_image=False)

    with pytest.raises(SystemExit, match="is not registered"):
        main([bag, str(out), "--range", "/device_0/sensor_0/Depth_0/image/data"])
    main([bag, str(out)])

    assert "Depth_0/image/data is not registered" in capsys.readouterr().out
    assert not (out / "depth").exists()


# Stereo pairs


def pair(name="image_rect", offsets_m=(0, 0.125), sides=("left", "right"), right_centre=(4, 3)):
    topics, centres = [], ((4, 3), right_centre)
    for side, offset_m, centre, level in zip(sides, offsets_m, centres, (90, 30), strict=True):
        info = ROS.camera_info(SIZE, K, [0.1, 0, 0, 0, 0], projection(offset_m, centre), frame=side)
        image = ROS.image(1, np.full((6, 8), level, np.uint8), "mono8", side)
        topics += [(f"/{side}/{name}", image), (f"/{side}/camera_info", info)]
    return topics


@pytest.mark.parametrize("offsets_m", [(0, 0.125), (0.125, 0), (-0.125, 0)])
def test_pair_is_one_camera_whichever_side_has_the_baseline(convert, out, offsets_m):
    printed = convert(pair(offsets_m=offsets_m))

    assert [read(out / side / "000000.jpg")[0, 0] for side in ("rgb", "right")] == [90, 30]
    assert "Not used" not in printed
    inspected = run_wayfix("inspect", out)
    assert "baseline 0.125" in inspected
    assert "rectified when sent" not in inspected


def test_raw_pair_keeps_its_lenses_for_wayfix_to_rectify(convert, out):
    convert(pair("image_raw", sides="ab", right_centre=(5, 3)), "--range", "/b/image_raw")

    assert read_yaml(out / "right.yaml")["distortion_coefficients"]["data"][0] == 0.1
    assert "rectified when sent" in run_wayfix("inspect", out)


@pytest.mark.parametrize(
    ("topics", "options", "cause"),
    [
        (pair(), ["--range", "/left/image_rect"], "swap --image and --range"),
        (pair(sides="ab"), ["--range", "/a/image_rect"], "swap --image and --range"),
        (pair(offsets_m=(0, 0)), [], "choose a camera with --image"),
        (pair("raw", offsets_m=(0, 0)), ["--range", "/right/raw"], "gives no baseline"),
        (pair(right_centre=(5, 3)), ["--range", "/right/image_rect"], "holds no rectification"),
        (pair("raw", right_centre=(4, 2)), ["--range", "/right/raw"], "holds no rectification"),
        (pair(offsets_m=(7.5, 0)), ["--range", "/right/image_rect"], "baseline of 7.5 m"),
    ],
)
def test_doubtful_pair_is_refused(convert, topics, options, cause):
    with pytest.raises(SystemExit, match=cause):
        convert(topics, *options)


# Calibration


@pytest.mark.parametrize(
    ("info", "model", "count"),
    [
        (ROS.camera_info((0, 0), K), "plumb_bob", 5),
        (ROS.camera_info(SIZE, [50, 0, 1, *K[3:]]), "plumb_bob", 5),  # A crop.
        (ROS.camera_info((80, 60), K, roi=(2, 2, 8, 6)), "plumb_bob", 5),
        (ROS.camera_info(SIZE, K, [0.1, 0, 0, 0], model="radtan"), "plumb_bob", 5),
        (ROS.camera_info(SIZE, K, [0.1] * 6 + [0] * 8), "rational_polynomial", 8),
        (ROS.camera_info(SIZE, K, [0.1] * 4 + [0], model="Kannala Brandt4"), "equidistant", 4),
        (ROS.camera_info(SIZE, K, [], model="fisheye"), "equidistant", 4),
    ],
)
def test_wayfix_reads_the_calibration_that_is_written(convert, out, info, model, count):
    blank = ROS.camera_info((0, 0), [0] * 9)

    convert([*images(1), ("/cam/camera_info", blank), ("/cam/camera_info", info)])

    written = read_yaml(out / "camera.yaml")
    assert written["distortion_model"] == model
    assert len(written["distortion_coefficients"]["data"]) == count
    assert "8x6, fx 50, fy 51" in run_wayfix("inspect", out)


@pytest.mark.parametrize(
    ("infos", "cause"),
    [
        ([ROS.camera_info(SIZE, K, [0.1] * 14)], "has 14 coefficients"),
        ([ROS.camera_info(SIZE, K, [0.1] * 4, model="mei")], "'mei' is not supported"),
        ([ROS.camera_info(SIZE, K, [np.nan] * 5)], "not finite"),
        ([ROS.camera_info((32, 24), K)], "for images of another size"),
        ([ROS.camera_info((0, 0), np.multiply(K, 2))], "for images of another size"),
        ([ROS.camera_info((8, 8), K)], "is for 8 x 8, but the images are 8 x 6"),
        ([ROS.camera_info(SIZE, K), ROS.camera_info(SIZE, [90, *K[1:]])], "changes during"),
    ],
)
def test_calibration_that_cannot_serve_is_named_once_and_left_out(convert, out, infos, cause):
    printed = convert([*images(1), *(("/cam/camera_info", info) for info in infos)])

    assert cause in printed
    assert printed.count("/cam/camera_info") == 1
    assert not (out / "camera.yaml").exists()
