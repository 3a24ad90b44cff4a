"""The web page, in headless Chromium."""

import json
import os
import re
import shutil
import subprocess
from urllib.parse import urlencode

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import wayfix
from support.programs import PROGRAMS, run, succeeded, wait_until

MARKUP = ["<script>", '"><img src=x onerror=alert(1)>&amp;#é']
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def browser():
    only_loopback = [
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=only_loopback
        )


@pytest.fixture
def visit(browser):
    """Opens a server's page. A script error, a dialog or a request elsewhere fails the test."""
    faults, contexts = [], []

    def open_page(server, width=1280, token=None, **fragment):
        contexts.append(
            browser.new_context(
                viewport={"width": width, "height": 800},
                http_credentials=token and {"username": "anyone", "password": token},
                ignore_https_errors=True,  # It does not know the site's authority.
            )
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        own = (server.url + "/", "data:")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(f"{server.url}/#{urlencode(fragment)}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def show_robot(page, server, recording, index, robot, map="site"):
    """Sends a frame until the page shows it: the server keeps none until a page is watching."""
    with wayfix.Client(server.address) as client:

        def is_shown():
            frames = [recording.paths[index].read_bytes()]
            list(client.stream(map, frames, robot=robot, cameras=[recording.camera]))
            page.wait_for_timeout(300)
            shown = page.locator("#detail:has(.picture) .title b")
            return shown.all_text_contents() == [robot]

        wait_until(is_shown)


def expect_pictures(page, selector):
    page.wait_for_function(
        """selector => {
             const pictures = [...document.querySelectorAll(selector)];
             return pictures.length > 0 && pictures.every(picture => picture.naturalWidth > 0);
           }""",
        arg=selector,
    )


def drop(page, name, content):
    page.evaluate(
        """([name, bytes]) => {
             const dataTransfer = new DataTransfer();
             dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
             document.getElementById("drop")
               .dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
           }""",
        [name, list(content)],
    )


def read(server, path, **query):
    return json.loads(server.fetch(f"/api/{path}?{urlencode({'map': 'site', **query})}"))


def blinded(recording, frames, folder):
    """A copy of the recording in which those frames are black."""
    shutil.copytree(recording.folder, folder)
    for i in frames:
        cv2.imwrite(str(folder / "rgb" / recording.paths[i].name), 0 * recording.image(i))
    return folder


def test_robot_stands_on_the_floor_plan_beside_its_frame(visit, site, survey):
    page = visit(site)
    show_robot(page, site, survey, 28, "cart")

    expect(page.locator("#detail .title")).to_contain_text(f"Localizedin {survey.places[28]}")
    expect(page.locator("#detail")).to_contain_text("Votes, of 3")
    expect_pictures(page, "#detail img")
    expect(page.locator("#plan image")).to_be_visible()
    x, down = re.findall(r"[-\d.e]+", page.locator(".robot > g").get_attribute("transform")[10:])
    assert (float(x), -float(down)) == pytest.approx(survey.poses[28][:2, 3], abs=0.1)


def test_structure_is_drawn_on_the_walls(visit, site):
    page = visit(site)
    page.wait_for_function(
        """() => {
             const canvas = document.querySelector("#plan canvas");
             return canvas?.width > 0 && canvas.getContext("2d")
               .getImageData(0, 0, canvas.width, canvas.height).data.some(value => value > 0);
           }"""
    )

    points = np.frombuffer(site.fetch("/api/points?map=site"), "<f4").reshape(-1, 3)
    outlines = [np.float32(place["outline"]) for place in read(site, "plan")["places"]]
    to_wall_m = [
        min(abs(cv2.pointPolygonTest(outline, (x, y), True)) for outline in outlines)
        for x, y, height in points.tolist()
        if 0 < height < 1
    ]
    assert len(to_wall_m) > 500 and np.median(to_wall_m) < 0.25


def test_a_drive_that_nobody_watched_is_explained_afterwards(visit, site, drive, tmp_path):
    blind = range(20, 36)
    assert set(read(site, "strength")["fixes"]) == {"."}
    site.run("localize", "site", blinded(drive, blind, tmp_path / "drive"), "--robot", "cart")

    page = visit(site, robot="cart")

    expect(page.locator(".losses li", has_text=drive.paths[20].name)).to_contain_text("16 frames")
    for part in (".trail .fixed", ".trail .reckoned", ".trail .doubt", ".strength .weak"):
        expect(page.locator(f"#plan {part}")).to_have_count(1)
    (robot,) = read(site, "robots", robot="cart")
    truth = np.array([pose[:2, 3] for pose in drive.poses])
    for point in robot["trail"]:
        assert np.linalg.norm(truth - [point["x"], point["y"]], axis=1).min() < 0.5
    sigmas = [point["ellipse"][0] for point in robot["trail"] if not point["fix"]]
    assert sigmas[-1] > 2 * sigmas[0]

    (route,) = read(site, "plan")["route"]
    nearest = np.linalg.norm(np.array(route)[:, None] - truth, axis=2).argmin(axis=0)
    for measure in ("fixes", "poses"):
        grades = read(site, "strength")[measure]
        assert [grades[nearest[i]] for i in (8, 28, 48)] == ["S", "W", "S"]


def test_places_that_have_changed_turn_stale(visit, site, tmp_path):
    site.run("simulate", tmp_path / "refitted", "--places", 4, "--seed", 2, "--passes", 1)
    page = visit(site)
    expect(page.locator("#plan .place.untried")).to_have_count(4)

    site.run("localize", "site", tmp_path / "refitted" / "pass-1", "--use-poses")

    expect(page.locator("#plan .strength .stale")).to_have_count(1)
    page.locator("#plan .place.stale circle").first.click()
    expect(page.locator("#detail .reason")).to_contain_text("Survey it again")


def test_matches_pair_the_same_spots_of_a_frame_and_its_view(visit, site, survey):
    page = visit(site)
    show_robot(page, site, survey, 28, "cart")
    expect(page.locator(".matches")).to_contain_text("agree on the pose")
    expect(page.locator(".overlay line").first).to_be_attached()
    points = np.array(read(site, "robots", robot="cart")[0]["frame"]["points"]["inliers"][:20])
    assert np.median(np.abs(points[:, :2] - points[:, 2:4])) < 0.01

    upside_down = cv2.imencode(".jpg", survey.image(28)[::-1, ::-1])[1].tobytes()
    drop(page, "a.jpg", upside_down)
    expect(page.locator(".matches")).to_contain_text("matched patches moved the same way")
    expect(page.locator("#detail .reason")).to_contain_text("no calibration")
    answer = json.loads(site.fetch("/api/localize?map=site", upside_down))
    patches = np.array(answer["patches"]["inliers"])
    assert np.median(np.abs(1 - patches[:, :2] - patches[:, 2:4])) < 0.03


@pytest.mark.parametrize("name", ["-h", "it's $(echo a) `b` \\' ; *", "a\nb\x03\u202e!", "list"])
def test_rename_command_works_when_pasted_into_a_shell(visit, site, survey, tmp_path, name):
    with wayfix.Client(site.address) as client:
        client.rename_place("site", survey.places[28], name)
    page = visit(site, place=name)
    expect(page.locator("#detail h3").first).to_contain_text("views")

    page.get_by_label("New name").fill("--Zoë's ~room")
    with page.expect_response("**/api/place?*"):
        pass
    expect(page.get_by_label("New name")).to_be_focused()
    command = page.locator(".rename code").text_content()

    assert command.isprintable()
    env = {**site.env, "PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-c", command], env=env, cwd=tmp_path, check=True)
    expect(page.locator("#places")).to_contain_text("--Zoë's ~room")


def test_named_landmark_shows_with_its_condition(visit, site, survey):
    name = MARKUP[1]
    site.run("localize", "site", survey.folder, "--landmarks", "learn")
    mark = next(mark for mark in site.landmarks().values() if "position" in mark)
    site.run("landmarks", "name", "site", mark["id"], name)
    page = visit(site)

    expect(page.locator("#plan .named title")).to_have_text(f"{name}: present")
    page.locator("#named a").click()

    expect(page.locator(".chosen-landmark")).to_contain_text(f"{name}present")


def test_a_frame_names_no_other_map_of_its_stream(site, archive, survey):
    site.run("maps", "import", "secret", archive)

    def latest_frame():
        read(site, "robots")
        site.run("localize", "site", survey.paths[28], "--robot", "cart", "--also", "secret")
        return next((robot.get("frame") for robot in read(site, "robots", robot="cart")), None)

    assert "secret" not in json.dumps(wait_until(latest_frame)["result"])


@pytest.mark.parametrize("name", MARKUP)
def test_names_stay_text(visit, site, archive, survey, name):
    site.run("maps", "import", name, archive)
    site.run("maps", "rename", name, survey.places[28], name)
    page = visit(site, map="site")
    page.select_option("#maps", value=name)
    show_robot(page, site, survey, 28, name, map=name)

    expect(page.locator("#detail .title")).to_contain_text(f"in {name}")
    expect(page.locator("#robots .name")).to_have_text(name)
    expect(page.locator("#plan .chosen title")).to_have_text(name)
    page.locator("#places a", has_text=name).click()
    expect(page.locator("#places .chosen .name")).to_have_text(name)
    expect_pictures(page, "#detail .gallery figure:first-child img")
    assert page.locator("script, [onerror]").count() == 1


def test_place_shows_each_landmark_with_its_masks_and_weights(visit, site, survey):
    site.run("localize", "site", survey.folder, "--landmarks", "learn")
    place = survey.places[28]
    marks = [mark for mark in site.landmarks().values() if mark.get("place") == place]
    page = visit(site)

    page.locator("#plan .place", has_text=place).locator("circle").click()

    expect(page.locator(".landmark")).to_have_count(len(marks))
    expect_pictures(page, ".landmark img")
    for mark in marks:
        card = page.locator(".landmark", has=page.get_by_text(f"#{mark['id']}", exact=True))
        shown = [int(each) / 100 for each in re.findall(r"(\d+)%", card.inner_text())]
        weights = [mark["weights"].get(kind, 0) for kind in ("color", "saliency", "stereo")]
        assert shown == pytest.approx(weights, abs=0.006)


def test_photograph_is_localized_and_changes_nothing(visit, site, survey):
    before = site.summary()
    page = visit(site)
    expect(page.locator("#places a")).to_have_count(4)

    drop(page, "<b>.jpg", survey.paths[28].read_bytes())
    expect(page.locator("#detail .title")).to_have_text(f"<b>.jpgLocalizedin {survey.places[28]}")
    page.set_input_files("#photograph", survey.paths[2])
    expect(page.locator("#detail .title")).to_contain_text(f"in {survey.places[2]}")
    drop(page, "notes.txt", b"no picture")
    expect(page.locator("#detail .badge")).to_have_text("Bad frame")

    assert site.summary() == before
    assert set(read(site, "strength")["fixes"]) == {"."}


def test_map_without_positions_is_a_graph(visit, start_server, survey, tmp_path):
    server = start_server()
    page = visit(server)
    expect(page.locator("#detail")).to_contain_text("No maps yet")
    for path in survey.paths[::3]:
        shutil.copy(path, tmp_path)

    server.run("train", "site", tmp_path, "--segments", 3)
    show_robot(page, server, survey, 27, "cart")

    expect(page.locator("#plan .place")).to_have_count(3)
    expect(page.locator("#plan line")).to_have_count(2)
    robot, place = page.locator(".robot > g"), page.locator("#plan .chosen > g")
    assert robot.get_attribute("transform") == place.get_attribute("transform")
    server.kill()
    expect(page.locator("#trouble")).to_have_text("The server does not answer")


def test_wheel_zooms_and_a_drag_moves_without_choosing(visit, site):
    page = visit(site)
    plan, dot = page.locator("#plan image"), page.locator("#plan .place circle").first
    dot.hover()
    whole, start = plan.bounding_box(), dot.bounding_box()

    page.mouse.wheel(0, -400)
    wait_until(lambda: plan.bounding_box()["width"] > 2 * whole["width"])
    assert dot.bounding_box() == pytest.approx(start, abs=2)
    page.mouse.down()
    page.mouse.move(start["x"] + start["width"] / 2 + 60, start["y"], steps=3)
    page.mouse.up()

    assert dot.bounding_box()["x"] == pytest.approx(start["x"] + 60, abs=3)
    assert "place" not in page.url


def test_narrow_window_needs_no_sideways_scrolling(visit, site, survey):
    page = visit(site, width=360)
    show_robot(page, site, survey, 28, "W" * 200)

    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_no_frame_is_kept_while_no_page_is_open(site, survey):
    site.run("localize", "site", survey.paths[0], "--robot", "cart")

    (robot,) = json.loads(site.fetch("/api/robots?map=site&robot=cart"))

    assert robot["name"] == "cart"
    assert "frame" not in robot


def test_token_shows_its_own_maps_until_it_is_revoked(
    visit, start_server, archive, survey, tmp_path
):
    def access(command, *arguments):
        return succeeded(run("wayfix-server", "access", command, tmp_path, *arguments)).split()

    admin = access("init", "--host", "localhost")[1]
    (token,) = access("grant", "guest", "--role", "read", "--map", "site")
    env = {"WAYFIX_CA_FILE": str(tmp_path / "ca.crt"), "WAYFIX_TOKEN": admin}
    server = start_server("--access", tmp_path, env=env)
    server.run("maps", "import", "site", archive)
    server.run("maps", "create", "hidden")

    expect(visit(server, token="guess").locator("body")).to_contain_text("token is unknown")
    page = visit(server, token=token, map="hidden")
    expect(page.locator("#places a")).to_have_count(4)
    expect(page.locator("#maps option")).to_have_text(["site"])
    drop(page, "a.jpg", survey.paths[28].read_bytes())
    expect_pictures(page, "#detail img")
    access("revoke", "guest")
    expect(page.locator("#trouble")).to_contain_text("revoked")
