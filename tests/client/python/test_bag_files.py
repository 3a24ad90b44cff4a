"""Bags that are split, compressed, cut short or full of foreign topics."""

import re
import shutil
import sqlite3
import struct

import numpy as np
import pytest
import zstandard
from bags import GREY, ROS, driving, images
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from ros_messages import Ros
from rosbags import rosbag1, rosbag2

from wayfix.bag.cli import main
from wayfix.geometry import planar

ROS1 = Ros(1)
IMAGE = "sensor_msgs/msg/Image"
NOISE = np.random.default_rng(0).integers(0, 256, (60, 80), np.uint8)


@pytest.fixture
def run(out, capsys):
    def convert(*arguments):
        main([*map(str, arguments), str(out)])
        return capsys.readouterr().out

    return convert


def times(out):
    return np.loadtxt(out / "times.txt", ndmin=1).tolist()


def write(writer, ros, messages):
    """Each message is recorded at its own time."""
    serialize = ros.store.serialize_ros1 if ros.version == 1 else ros.store.serialize_cdr
    connections = {}
    with writer:
        for topic, message in messages:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=ros.store)
            stamp = getattr(message, "transforms", [message])[0].header.stamp
            time_ns = (stamp.sec or 10) * 10**9 + stamp.nanosec
            writer.write(connections[topic], time_ns, serialize(message, kind))


def write_ros1(path, *times_s):
    write(rosbag1.Writer(path), ROS1, images(*times_s, ros=ROS1))


def noise(count, ros=ROS):
    return [("/image", ros.image(1 + i, NOISE, "mono8")) for i in range(count)]


def write_mcap(path, count, foreign=(), **options):
    with path.open("wb") as file:
        writer = McapWriter(file, chunk_size=1, compression=CompressionType.NONE, **options)
        writer.start(profile="ros2")
        for topic, kind, language, definition, encoding in foreign:
            schema = writer.register_schema(kind, language, definition)
            writer.add_message(writer.register_channel(topic, encoding, schema), 1, b"?", 1)
        definition = ROS.store.generate_msgdef(IMAGE, ros_version=2)[0].encode()
        schema = writer.register_schema(IMAGE, "ros2msg", definition)
        channel = writer.register_channel("/image", "cdr", schema)
        for index, (_, message) in enumerate(noise(count)):
            writer.add_message(channel, index, bytes(ROS.store.serialize_cdr(message, IMAGE)), 0)
        writer.finish()


def positions(content, wanted):
    return [match.start() for match in re.finditer(re.escape(wanted), content)]


def cut(path, share):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])


@pytest.mark.parametrize(
    "named", [["."], ["r_2024-05-01-10-00-09_10.bag"], ["r_2024-05-01-10-00-09_10.bag", "r_9.bag"]]
)
def test_split_parts_share_the_first_ones_static_transforms(tmp_path, run, out, named):
    (folder := tmp_path / "bags").mkdir()
    links = driving(ROS1, map_from_odom=planar(5, 0, 0))
    write(rosbag1.Writer(folder / "r_9.bag"), ROS1, links[:4] + images(10, ros=ROS1))
    later = links[4:] + images(11, ros=ROS1)
    write(rosbag1.Writer(folder / "r_2024-05-01-10-00-09_10.bag"), ROS1, later)

    run(*(folder / name for name in named))

    assert np.loadtxt(out / "poses.txt")[:, :2].tolist() == [[10, 4.5], [11, 6.5]]


def test_one_part_can_be_read_alone(tmp_path, run, out):
    write_ros1(tmp_path / "run_0.bag", 1, 2)
    write_ros1(tmp_path / "run_1.bag", 3, 4)

    run(tmp_path / "run_1.bag", "--alone")

    assert times(out) == [3, 4]


@pytest.mark.parametrize("second_run", [(100, 101), (1, 2, 3)])
def test_separate_runs_with_numbered_names_are_not_joined(tmp_path, run, out, second_run):
    write_ros1(tmp_path / "run_0.bag", 1, 2)
    write_ros1(tmp_path / "run_1.bag", *second_run)

    with pytest.raises(SystemExit, match=r"not one unbroken recording: run_0\.bag, run_1\.bag"):
        run(tmp_path)

    assert "sets it apart: run_1.bag" in run(tmp_path / "run_0.bag")
    assert times(out) == [1, 2]


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_killed_recorder_leaves_no_metadata_and_an_empty_last_part(tmp_path, run, out, storage):
    bag = ROS.write_bag(tmp_path, images(1, 2), storage)
    (bag / "metadata.yaml").unlink()
    file = next(bag.iterdir())
    file.rename(file.with_stem("robot_0")).with_stem("robot_1").touch()

    assert f"0 whole messages of robot_1{file.suffix}: it is empty" in run(bag)
    assert times(out) == [1, 2]


def test_files_that_differ_from_the_metadata_are_named(tmp_path, run):
    metadata = ROS.write_bag(tmp_path, images(1)) / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("- robot.db3", "- robot.db3\n  - lost.db3"))
    write_ros1(metadata.with_name("stray.bag"), 5)

    printed = run(metadata.parent)

    assert "metadata.yaml lists it: lost.db3" in printed
    assert "metadata.yaml does not list it: stray.bag" in printed


@pytest.mark.parametrize("mode", ["FILE", "MESSAGE"])
def test_compressed_bag_needs_no_metadata(tmp_path, run, out, mode):
    writer = rosbag2.Writer(tmp_path / "robot", version=8)
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    write(writer, ROS, images(1, 2))
    (tmp_path / "robot/metadata.yaml").unlink()

    run(tmp_path / "robot")

    assert times(out) == [1, 2]


@pytest.mark.parametrize(("use_chunking", "zeros"), [(True, 0), (True, 20_000), (False, 0)])
def test_cut_mcap_gives_its_whole_messages(tmp_path, run, out, use_chunking, zeros):
    write_mcap(bag := tmp_path / "cut.mcap", 10, use_chunking=use_chunking)
    seventh = positions(bag.read_bytes(), NOISE[0].tobytes())[6]
    bag.write_bytes(bag.read_bytes()[: seventh + 999] + bytes(zeros))

    printed = run(bag)

    assert times(out) == [1, 2, 3, 4, 5, 6]
    assert "cut short" in printed
    assert "mcap recover" in printed


def test_damaged_chunk_of_a_finished_mcap_is_not_read_as_pixels(tmp_path, run, out):
    write_mcap(bag := tmp_path / "rotten.mcap", 3)
    start = bag.read_bytes().rindex(NOISE[0].tobytes())
    bag.write_bytes(bag.read_bytes()[:start] + bytes(80) + bag.read_bytes()[start + 80 :])

    with pytest.raises(SystemExit, match=r"a chunk is damaged.*mcap recover"):
        run(bag)

    assert not out.exists()


@pytest.mark.parametrize("compression", [None, "LZ4", "BZ2"])
def test_ros1_bag_without_an_index_gives_its_whole_chunks(tmp_path, run, out, compression):
    writer = rosbag1.Writer(bag := tmp_path / "run.bag")
    writer.chunk_threshold = 1
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    write(writer, ROS1, noise(10, ROS1))
    content = bytearray(bag.read_bytes())
    struct.pack_into("<Q", content, content.index(b"index_pos=") + 10, 0)
    seventh = positions(content, b"compression=")[6]
    (active := bag.rename(tmp_path / "run.bag.active")).write_bytes(content[: seventh + 999])

    printed = run(active)

    assert times(out) == [1, 2, 3, 4, 5, 6]
    assert "never finished" in printed
    assert "rosbag reindex" in printed


def test_cut_database_gives_its_whole_rows(tmp_path, run, out):
    cut(ROS.write_bag(tmp_path, noise(20)) / "robot.db3", 0.75)

    assert "cut short" in run(tmp_path / "robot")
    assert 5 < len(times(out)) < 20


def test_messages_still_in_the_write_ahead_log_are_read(tmp_path, run, out):
    live = sqlite3.connect(ROS.write_bag(tmp_path, images(1)) / "robot.db3")
    live.execute("PRAGMA journal_mode = WAL")
    data = bytes(ROS.store.serialize_cdr(ROS.image(2, GREY, "mono8"), IMAGE))
    with live:
        live.execute("INSERT INTO messages VALUES (2, 1, 2, ?)", [data])
    killed = shutil.copytree(tmp_path / "robot", tmp_path / "killed #1?")
    live.close()

    run(killed)

    assert times(out) == [1, 2]


@pytest.mark.parametrize(("version", "storage"), [(1, ""), (2, "SQLITE3"), (2, "MCAP")])
@pytest.mark.parametrize("size", [0, 40])
def test_bag_with_no_whole_message_is_refused_in_words(tmp_path, run, version, storage, size):
    ros = Ros(version)
    bag = ros.write_bag(tmp_path, images(1, 2, ros=ros), storage)
    file = bag if bag.is_file() else next(bag.glob("robot*"))
    file.write_bytes(file.read_bytes()[:size])

    with pytest.raises(SystemExit, match=r"is no readable ROS 1 or ROS 2 bag: .*cut short"):
        run(bag)


def test_other_file_is_refused(tmp_path, run):
    (tmp_path / "notes.bag").write_bytes(zstandard.compress(b"hello"))

    with pytest.raises(SystemExit, match="it is not a ROS 1 bag, an MCAP file or an SQLite"):
        run(tmp_path / "notes.bag")


def test_foreign_topics_stop_nothing_and_those_like_data_are_named_once(tmp_path, run, out):
    foreign = [
        ("/go/_action/feedback", "nav2_msgs/action/ToPose_FeedbackMessage", "unknown", b"", "cdr"),
        ("/key", "std_msgs/msg/Char", "ros2msg", b"not a definition!", "cdr"),
        ("/points", "sensor_msgs/msg/PointCloud2", "ros2msg", b"", "cdr"),
        ("/rear", "foxglove.RawImage", "protobuf", b"\xff", "protobuf"),
        ("/torn", IMAGE, "ros2msg", b"", "cdr"),
    ]
    write_mcap(tmp_path / "busy.mcap", 2, foreign)

    printed = run(tmp_path / "busy.mcap")

    assert times(out) == [1, 2]
    assert [printed.count(topic) for topic, *_ in foreign] == [0, 0, 1, 1, 1]
    assert "/torn cannot be read: the bytes do not fit" in printed
    assert "2 topics of kinds" in printed


def test_topic_name_cannot_drive_the_terminal(tmp_path, run):
    write_mcap(tmp_path / "odd.mcap", 1, [("/\x1b[2J", IMAGE, "ros2msg", b"", "cdr")])

    assert "/\\x1b[2J cannot be read" in run(tmp_path / "odd.mcap")
