"""A foreign table becomes a model by answering questions."""


def choose(tab, label, option):
    box = tab.main.get_by_role("combobox", name=label)
    box.wait_for()
    # A scroll closes the list, and the page scrolls when a run leaves it shorter.
    tab.settle()
    box.scroll_into_view_if_needed()
    tab.settle()
    box.click()
    tab.page.get_by_role("option", name=option).click()
    tab.settle()


def test_pbc_reaches_a_model_for_death_with_transplant_competing(tab, real_data):
    tab.visit("prepare")
    tab.upload("Add tables", real_data / "pbc/pbcseq.csv")
    tab.see("Who is followed?")
    choose(tab, "Unit of plain-number times", "day")
    tab.click("Read the tables")
    tab.see("What does each value of status mean?")
    choose(tab, "2 (140 entities)", "The event to forecast")
    choose(tab, "1 (29 entities)", "Something else that rules it out")
    tab.click("Use these meanings")
    tab.see("Each input alone")
    tab.see("With a competing outcome, which rules the event out: 29.")
    tab.train(horizon=730)
