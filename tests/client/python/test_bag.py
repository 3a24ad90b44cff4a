import math
import struct

import cv2
import numpy as np
import pytest
from bags import GREY, ROS, SIZE, K, driving, images, read
from mcap.writer import Writer as McapWriter
from ros_messages import Ros

from support.recordings import read_poses, read_yaml
from wayfix.bag.cli import main
from wayfix.geometry import planar


@pytest.mark.parametrize(("version", "storage"), [(1, ""), (2, "SQLITE3"), (2, "MCAP")])
def test_rear_camera_pose_is_composed_through_tf_at_the_images_time(convert, out, version, storage):
    ros = Ros(version)
    north_from_10_20 = planar(10, 20, math.pi / 2)
    info = [("/cam/camera_info", ros.camera_info(SIZE, K))]
    messages = images(9, 10.25, ros=ros) + driving(ros, map_from_odom=north_from_10_20) + info

    printed = convert(messages, ros=ros, storage=storage)

    # The base is at (10, 20.5) facing north, so the camera is west and south of it, facing south.
    expected = [[-1, 0, 0, 9.8], [0, 0, -1, 20], [0, -1, 0, 1], [0, 0, 0, 1]]
    np.testing.assert_allclose(read_poses(out / "poses.txt"), [expected], atol=1e-6)
    assert (out / "poses.txt").read_text().startswith("10.250000000 ")
    assert len(list(out.glob("rgb/*"))) == 1
    assert "Left out 1 images at times that tf does not cover" in printed
    assert read_yaml(out / "camera.yaml")["camera_matrix"]["data"] == K


@pytest.mark.parametrize(
    ("map_from_odom", "reason"),
    [(None, "tf leads only to 'odom'"), (np.eye(4), "only another name for 'odom'")],
)
def test_odometry_is_not_passed_off_as_map_poses(convert, out, map_from_odom, reason):
    printed = convert(images(10.5) + driving(map_from_odom=map_from_odom))

    assert reason in printed
    assert not (out / "poses.txt").exists()
    assert (out / "times.txt").read_text() == "10.500000000\n"


def test_odometry_is_used_when_named_as_the_map(convert, out):
    convert(images(10.5) + driving(), "--map-frame", "odom")

    np.testing.assert_allclose(read_poses(out / "poses.txt")[0][:3, 3], [0.5, 0.2, 1])


def test_each_robot_of_a_fleet_keeps_its_own_tf(convert, out):
    fleet = driving(prefix="/a", map_from_odom=planar(100, 0, 0))
    fleet += driving(prefix="/b", map_from_odom=planar(200, 0, 0))

    convert(fleet + images(10, topic="/b/cam/image"))

    assert read_poses(out / "poses.txt")[0][0, 3] == pytest.approx(199.5)


def test_body_frame_is_not_mistaken_for_an_optical_one(convert, tmp_path, out):
    with pytest.raises(SystemExit, match="--camera-axes body"):
        convert(images(10, frame="mount") + driving(map_from_odom=planar(1, 0, 0)))

    main([str(tmp_path / "robot"), str(out), "--camera-axes", "body"])

    np.testing.assert_allclose(read_poses(out / "poses.txt")[0][:3, 2], [-1, 0, 0], atol=1e-6)


def plane(*row_patterns, dtype=np.uint8):
    block = np.array(row_patterns, dtype)
    return np.tile(block, (6 // block.shape[0], 8 // block.shape[1], *[1] * (block.ndim - 2)))


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("bgr8", plane([[0, 0, 255]])),
        ("rgb8", plane([[255, 0, 0]])),
        ("rgba8", plane([[255, 0, 0, 9]])),
        ("bayer_rggb8", plane([255, 0], [0, 0])),
        ("bayer_grbg8", plane([0, 255], [0, 0])),
        ("yuv422_yuy2", plane([[81, 90], [81, 240]])),
        ("yuv422", plane([[90, 81], [240, 81]])),
        ("nv12", np.vstack([plane([81]), plane([90, 240])[:3]])),
    ],
)
def test_red_stays_red_in_padded_rows_of_any_encoding(convert, out, encoding, pixels):
    convert([("/image", ROS.image(1, pixels, encoding, padding=4, rows=6))])

    np.testing.assert_allclose(read(out / "rgb/000000.jpg")[3, 4], [0, 0, 255], atol=4)


def test_compressed_images_keep_their_bytes_and_a_damaged_one_stops_nothing(convert, out):
    jpeg = cv2.imencode(".jpg", GREY)[1].tobytes()
    contents = {1: b"", 3: jpeg, 2: jpeg + b"\0"}

    printed = convert([("/c/compressed", ROS.compressed(*item)) for item in contents.items()])

    assert [path.read_bytes() for path in sorted(out.glob("rgb/*"))] == [contents[2], contents[3]]
    assert "Left out 1 messages" in printed


def compressed_depth(form, pixels, *constants):
    png = cv2.imencode(".png", pixels.astype(np.uint16))[1].tobytes()
    return ROS.compressed(1.01, struct.pack("<iff", 0, *constants) + png, form)


@pytest.mark.parametrize(
    "depth",
    [
        ROS.image(1.01, plane([2500, 0], dtype=">u2"), "16UC1"),
        ROS.image(1.01, plane([2.5, np.nan], dtype="<f4"), "32FC1"),
        ROS.image(1.01, plane([2.5, 70], dtype="<f4"), "32FC1"),
        compressed_depth("16UC1; compressedDepth png", plane([2500, 0], dtype=int), 0, 0),
        compressed_depth("32FC1; compressedDepth", plane([3000, 0], dtype=int), 10000, -1000),
    ],
)
def test_depth_becomes_millimetres_for_the_image_of_its_moment(convert, out, depth):
    printed = convert([*images(0.9, 1), ("/cam/depth", depth)])

    assert [path.name for path in out.glob("depth/*")] == ["000001.png"]
    assert read(out / "depth/000001.png")[0, :2].tolist() == [2500, 0]
    assert "1 images have no range" in printed


def test_depth_from_another_viewpoint_is_left_out(convert, out):
    depth = ROS.image(1, plane([9], dtype="<u2"), "16UC1", frame="infrared")

    printed = convert([*images(1), ("/cam/depth", depth)])

    assert "/cam/depth is in the frame 'infrared', not 'eye'" in printed
    assert not (out / "depth").exists()


def test_disparity_keeps_its_pixels_and_baseline_under_the_rectified_calibration(convert, out):
    projection = [40, 0, 5, 0, 0, 40, 2, 0, 0, 0, 1, 0]
    convert(
        [
            *images(1, topic="/left/image_rect"),
            ("/left/camera_info", ROS.camera_info(SIZE, K, d=[0.1, 0, 0, 0, 0], p=projection)),
            ("/right/camera_info", ROS.camera_info(SIZE, K)),
            ("/disparity", ROS.disparity(1, plane([12.5, 3], dtype="<f4"), 0.125, least=4)),
        ]
    )

    assert read(out / "disparity/000000.pfm")[0, :2].tolist() == [12.5, 0]
    assert read_yaml(out / "camera.yaml")["camera_matrix"]["data"][:3] == [40, 0, 5]
    assert not any(read_yaml(out / "camera.yaml")["distortion_coefficients"]["data"])
    assert read_yaml(out / "right.yaml")["projection_matrix"]["data"][3] == -5


def test_disparity_is_not_laid_over_distorted_images(convert, out):
    info = ("/cam/camera_info", ROS.camera_info(SIZE, K, d=[0.1, 0, 0, 0, 0]))
    disparity = ("/disparity", ROS.disparity(1, plane([9], dtype="<f4"), 0.125, least=0))

    assert "belongs to rectified images" in convert([*images(1), info, disparity])
    assert not (out / "disparity").exists()


def test_region_of_interest_moves_the_principal_point(convert, out):
    info = ROS.camera_info((20, 20), K, d=[0.1, 0, 0, 0], model="equidistant", roi=(1, 2, 8, 6))

    convert([*images(1), ("/cam/camera_info", info)])

    calibration = read_yaml(out / "camera.yaml")
    assert calibration["camera_matrix"]["data"] == [50, 0, 3, 0, 51, 1, 0, 0, 1]
    assert (calibration["image_width"], calibration["distortion_model"]) == (8, "equidistant")


def test_rate_thins_the_frames(convert, out):
    convert(images(*(1 + i / 10 for i in range(12))), "--rate", "2")

    assert np.loadtxt(out / "times.txt").tolist() == [1, 1.5, 2]


def test_ros1_bag_converted_to_mcap_is_read(tmp_path, out):
    ros, kind = Ros(1), "sensor_msgs/msg/Image"
    with (tmp_path / "old.mcap").open("wb") as file:
        writer = McapWriter(file)
        writer.start(profile="ros1")
        definition = ros.store.generate_msgdef(kind)[0].encode()
        schema = writer.register_schema("sensor_msgs/Image", "ros1msg", definition)
        data = bytes(ros.store.serialize_ros1(ros.image(1, GREY, "mono8"), kind))
        writer.add_message(writer.register_channel("/image", "ros1", schema), 1, data, 1)
        writer.finish()

    main([str(tmp_path / "old.mcap"), str(out)])

    assert (read(out / "rgb/000000.jpg") == GREY).all()


def test_without_a_folder_it_lists_topics(tmp_path, capsys):
    main([str(ROS.write_bag(tmp_path, images(1, 2) + driving()))])

    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["/cam/image_raw", "sensor_msgs/Image", "2", "image"] in rows
    assert ["/tf", "tf2_msgs/TFMessage", "2", "transforms"] in rows


@pytest.mark.parametrize(
    ("messages", "options", "cause"),
    [
        (driving(), [], "no camera topic"),
        (images(1) + images(1, topic="/rear"), [], "--image: /cam/image_raw, /rear"),
        (images(1), ["--image", "/front"], "topics of that kind are: /cam/image_raw"),
        ([("/image", ROS.image(1, GREY, "h264"))], [], "'h264' is not supported"),
        ([("/image", ROS.image(1, GREY, "rgb8"))], [], "48 bytes in rows of 8"),
    ],
)
def test_refusal_names_the_cause_and_writes_nothing(convert, out, messages, options, cause):
    with pytest.raises(SystemExit, match=cause):
        convert(messages, *options)

    assert not out.exists()


def test_folder_with_files_is_left_alone(convert, out):
    out.mkdir()
    (out / "poses.txt").write_text("mine")

    with pytest.raises(SystemExit, match="not an empty folder"):
        convert(images(1))

    assert [path.read_text() for path in out.iterdir()] == ["mine"]
