"""The live client on a drive through the rendered building, against a real server."""

import numpy as np

import wayfix
from support.programs import wait_until
from support.recordings import BODY_FROM_OPTICAL, read_poses
from wayfix.geometry import inverse, separation

DARK = np.zeros((240, 320), np.uint8)


def test_pose_outlives_the_server_and_the_next_one_resumes_it(site, drive):
    to_base = inverse(BODY_FROM_OPTICAL)
    odometry = [pose @ to_base for pose in read_poses(drive.folder / "odometry.txt")]
    camera = wayfix.camera(drive.matrix, (320, 240), base_from_camera=BODY_FROM_OPTICAL)
    client, results = wayfix.Client(site.address), []

    with client.live("site", results.append, cameras=[camera], max_age_s=120) as stream:

        def move_to(index, image=None):
            """Gives the position's error and its standard deviation."""
            stream.add_odometry(index * 5 * 10**8, odometry[index])
            if image is not None:
                sequence = stream.submit(wayfix.Frame(image, time_ns=index * 5 * 10**8))
                wait_until(lambda: results and results[-1].sequence == sequence)
            if pose := stream.pose():
                return separation(pose.map_from_base, drive.poses[index] @ to_base)[0], pose.sigma_m
            return None

        error_m, sigma_m = [move_to(i, drive.image(i)) for i in range(20)][-1]
        assert error_m < 0.1

        site.kill()
        error_m, later_sigma_m = [move_to(i) for i in range(20, 30)][-1]
        assert later_sigma_m > sigma_m and error_m < 3 * later_sigma_m

        site.start()
        error_m, sigma_m = move_to(30, DARK)
        assert results[-1].HasField("tracked_pose") and not results[-1].HasField("pose")
        assert error_m < 3 * sigma_m

        error_m, _ = [move_to(i, drive.image(i)) for i in range(31, 45)][-1]
        assert error_m < 0.1
