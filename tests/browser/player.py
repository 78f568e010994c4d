"""Using the timeline player as a person would. The browser tests and the benchmark share this."""


class Screen:
    """The one player on a Playwright page."""

    def __init__(self, page):
        self.page = page
        self.root = page.locator(".player")
        self.clock, self.risk = self.root.locator(".tc"), self.root.locator(".risk strong")
        self.reasons, self.lines = self.root.locator(".reason"), self.root.locator("button.held:not(.finer)")
        self.clock.wait_for()

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def press(self, *keys):
        self.root.focus()
        for key in keys:
            self.page.keyboard.press(key)

    def x_of(self, time):
        """Where a plain-number time lies on screen, going by the axis's first two ticks."""
        ticks = self.root.locator(".tick")
        boxes = [ticks.nth(at).bounding_box() for at in (0, 1)]
        first, second = (box["x"] + box["width"] / 2 for box in boxes)
        begin, end = (float(ticks.nth(at).text_content()) for at in (0, 1))
        return first + (time - begin) / (end - begin) * (second - first)

    def drag_to(self, time, release=True):
        handle = self.root.get_by_role("slider", name="Current time")
        handle.hover()
        self.page.mouse.down()
        self.page.mouse.move(self.x_of(time), handle.bounding_box()["y"], steps=3)
        if release:
            self.page.mouse.up()

    def lane_names(self):
        return self.root.locator(".lane .name").all_text_contents()


def open_file(tab, path):
    """An exported timeline, with the network off."""
    tab.page.context.set_offline(True)
    tab.page.goto(path.as_uri())
    return Screen(tab.page)
