import pytest

pytestmark = pytest.mark.slow


def test_account_pages_fit_a_phone_and_copy_a_link_over_plain_http(site, page):
    def hidden_pixels():
        return page.locator("html, .scroll").evaluate_all("all => all.map(e => e.scrollWidth - e.clientWidth)")

    link = site.json("add_user", "alexandra.konstantinopoulos@cs.university.example.org")["link"]
    site.serve("--no-worker")
    site.sign_in(page)
    page.set_viewport_size({"width": 360, "height": 740})
    page.add_init_script("delete Navigator.prototype.clipboard")
    for address in (link, f"{site.url}/log/", f"{site.url}/people/"):
        page.goto(address)
        assert set(hidden_pixels()) == {0}, address

    with page.expect_navigation():
        page.get_by_role("button", name="New sign-in link").click()
    shown = page.locator("code").text_content()
    page.get_by_role("button", name="Copy link").click()
    page.goto(f"{site.url}/people/")
    page.get_by_label("Name").press("ControlOrMeta+v")
    assert page.get_by_label("Name").input_value() == shown
