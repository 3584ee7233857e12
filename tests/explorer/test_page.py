"""The explorer as a person uses it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect


def card(page, name):
    return page.get_by_role("group", name=name, exact=True)


def row(page, name, state):
    return card(page, name).locator(".row").filter(has=page.get_by_text(state, exact=True))


def shows(page, name, *figures):
    expect(card(page, name).locator(".figure")).to_have_text(list(figures))


def test_a_click_observes_and_a_second_withdraws_with_nothing_moving(explore, rain):
    page = explore(rain)
    shows(page, "Wet", "26.0%", "74.0%")
    place = card(page, "Rain").bounding_box()
    row(page, "Wet", "true").click()
    shows(page, "Rain", "69.2%", "30.8%")
    expect(page.locator("#facts")).to_contain_text("P(evidence)0.26")
    width = row(page, "Rain", "true").locator(".bar").evaluate("bar => parseFloat(bar.style.width)")
    assert width == pytest.approx(900 / 13, abs=0.01)
    assert card(page, "Rain").bounding_box() == place
    row(page, "Wet", "true").click()
    shows(page, "Rain", "20.0%", "80.0%")


def test_an_intervention_leaves_causes_alone_and_the_address_holds_it(explore, rain):
    page = explore(rain, "#given.Wet=yes")
    shows(page, "Rain", "69.2%", "30.8%")
    row(page, "Wet", "true").click()
    page.get_by_text("Intervene").click()
    row(page, "Wet", "false").click()
    assert page.url.endswith("#do.Wet=false")
    page.reload()
    shows(page, "Wet", "0%", "100%")
    shows(page, "Rain", "20.0%", "80.0%")
    expect(page.locator(".cut")).to_have_count(1)
    page.go_back()
    shows(page, "Wet", "26.0%", "74.0%")


def test_saving_updates_the_page_and_a_mistake_shows_over_the_last_good_diagram(explore, rain):
    page, text = explore(rain, "#given.Wet=true"), rain.read_text()
    rain.write_text(text.replace("Rain ~ 0.2", "Rian ~ 0.2"))
    expect(page.locator("#mistake")).to_contain_text("rain.bn:2:1:")
    expect(page.locator("#mistake")).to_contain_text("did you mean 'Rain'?")
    shows(page, "Rain", "69.2%", "30.8%")
    draft = rain.with_name("draft")
    draft.write_text(text.replace("0.2", "0.5") + "var Sun : bool\nSun ~ 0.3\n")
    draft.replace(rain)
    shows(page, "Rain", "90.0%", "10.0%")
    shows(page, "Sun", "30.0%", "70.0%")
    expect(page.locator("#mistake")).to_be_hidden()
    rain.write_text(text.replace("Wet", "Damp"))
    expect(page.locator("#refusal")).to_contain_text("no variable 'Wet'")
    page.get_by_label("Withdraw Wet").click()
    shows(page, "Damp", "26.0%", "74.0%")


def test_impossible_evidence_names_the_conflict_and_shows_no_numbers(explore):
    page = explore("asia", "#given.Smoker=true&given.LungCancer=true")
    row(page, "Either", "false").click()
    expect(page.locator("#refusal")).to_contain_text("LungCancer = true and Either = false cannot hold together")
    shows(page, "XRay", "\N{EN DASH}", "\N{EN DASH}")
    row(page, "Either", "false").click()
    shows(page, "XRay", "98.0%", "2.0%")
    expect(page.locator("#refusal")).to_be_hidden()


def test_odd_names_stay_text_and_the_copied_command_gives_the_same_answer(explore, tmp_path):
    odd, state = "<img src=x onerror=alert(1)> & '$(touch made)' #é", "</svg><b>`touch made`=1"
    model = tmp_path / "it's a model.bn"
    model.write_text(
        f'network "<i>x</i>"\nvar "{odd}" : {{"{state}", other}} "<u>y</u>"\nvar __proto__, Effect : bool\n'
        f'"{odd}" ~ uniform\n__proto__ ~ 0.5\n'
        f'Effect | "{odd}", __proto__ ~ table {{ "{state}", true -> 0.75; *, * -> 0.1 }}\n',
        encoding="utf-8",
    )
    page = explore(model)
    row(page, "__proto__", "true").click()
    row(page, odd, state).click()
    page.reload()
    shows(page, "Effect", "75.0%", "25.0%")
    page.get_by_label("Find a variable").fill("<img")
    page.get_by_role("option").click()
    expect(page.locator("#selected-name")).to_have_text(odd)
    expect(page.locator("#title")).to_have_text("<i>x</i>")
    expect(page.locator("img, b, i, u")).to_have_count(0)
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    command = page.evaluate("navigator.clipboard.readText()")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output(["sh", "-c", f"{command} --json"], cwd=tmp_path, env=environment)
    assert json.loads(printed)["posteriors"]["Effect"]["true"] == pytest.approx(0.75)
    assert not (tmp_path / "made").exists()


def test_the_keyboard_alone_finds_observes_and_intervenes(explore, rain):
    page = explore(rain)
    for key in ["/", "w", "Enter", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    shows(page, "Rain", "69.2%", "30.8%")
    for key in ["Space", "i", "ArrowUp", "ArrowUp", "ArrowDown", "ArrowDown", "Enter"]:
        page.keyboard.press(key)
    shows(page, "Wet", "10.0%", "90.0%")
    expect(page.locator("#findings li")).to_have_text(["do(Rain = false)\N{MULTIPLICATION SIGN}"])


def test_the_panel_shows_the_statement_and_explains_a_target(explore, rain):
    page = explore(rain)
    card(page, "Rain").locator(".heading").click()
    expect(page.locator("#definition")).to_have_text("Rain ~ 0.2")
    page.get_by_role("button", name="Explain it").click()
    row(page, "Wet", "true").click()
    expect(page.locator("#target-chance")).to_have_text("69.2%")
    expect(page.locator("#reasons table").first).to_contain_text("20.0%")
    page.get_by_label("State to explain").select_option("false")
    expect(page.locator("#target-chance")).to_have_text("30.8%")


def test_a_measurement_moves_the_best_decision(explore, tmp_path):
    model = tmp_path / "signal.bn"
    model.write_text(
        "var On : bool\nvar Volts : real\ndecision Call : {yes, no}\nOn ~ 0.25\n"
        "Volts | On ~ table { true -> normal(mean: 1, sd: 1); false -> normal(mean: -1, sd: 1) }\n"
        "loss Call | On = table { true -> [0, 1]; false -> [1, 0] }\n"
    )
    page = explore(model)
    expect(page.locator("#decisions dd")).to_have_text("no (expected loss 0.25)")
    field = page.get_by_label("Value of Volts")
    field.fill("1")
    field.press("Enter")
    shows(page, "On", "71.1%", "28.9%")  # The odds are e^2 / 3.
    expect(page.locator("#decisions dd")).to_have_text("yes (expected loss 0.28877)")
    field.fill("tall")
    field.press("Enter")
    expect(page.locator("#refusal")).to_contain_text("tall")
    page.get_by_text("Clear all").click()
    expect(field).to_have_value("")


def test_one_of_many_states_is_typed(explore, tmp_path):
    model = tmp_path / "days.bn"
    model.write_text("var Day : 1..100\nvar Late : bool\nDay ~ uniform\nLate = Day > 75\n")
    page = explore(model)
    shows(page, "Late", "25.0%", "75.0%")
    page.get_by_label("Value of Day").fill("80")
    page.keyboard.press("Enter")
    shows(page, "Late", "100%", "0%")


def test_a_thousand_variables_can_be_searched_and_clicked(explore, tmp_path):
    model = tmp_path / "tree.bn"
    links = [f"N{n} | N{n // 3} ~ table {{ true -> 0.9; false -> 0.1 }}\n" for n in range(1, 1000)]
    model.write_text(f"var {', '.join(f'N{n}' for n in range(1000))} : bool\nN0 ~ 0.5\n" + "".join(links))
    page = explore(model)
    expect(page.locator("#overview-hint")).to_be_visible()
    page.locator("#stage").click()
    expect(page.locator(".card.selected .row").first).to_be_visible()
    page.get_by_label("Find a variable").fill("n999")
    page.keyboard.press("Enter")
    row(page, "N999", "true").click()
    page.locator("#relatives").get_by_text("N333").click()
    shows(page, "N333", "90.0%", "10.0%")
    expect(card(page, "N333")).to_be_in_viewport()


def test_a_drag_pans_without_observing_and_the_picture_is_saved(explore, rain):
    page = explore(rain, "#given.Wet=true")
    before = row(page, "Rain", "true").bounding_box()
    page.mouse.move(before["x"] + 9, before["y"] + 9)
    page.mouse.down()
    page.mouse.move(before["x"] + 109, before["y"] + 9, steps=5)
    page.mouse.up()
    assert row(page, "Rain", "true").bounding_box()["x"] == pytest.approx(before["x"] + 100, abs=1)
    assert page.url.endswith("#given.Wet=true")
    page.get_by_label("Zoom in").click()
    assert row(page, "Rain", "true").bounding_box()["width"] > before["width"]
    with page.expect_download() as saving:
        page.get_by_text("Save SVG").click()
    assert saving.value.suggested_filename == "rain.svg"
    assert "69.2%" in saving.value.path().read_text(encoding="utf-8")
