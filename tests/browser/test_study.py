"""A foreign table becomes a model by answering questions."""


def test_pbc_reaches_a_model_for_death_with_transplant_competing(tab, real_data):
    tab.visit("data")
    tab.upload("Training data", real_data / "pbc/pbcseq.csv")
    tab.see("Who is followed?")
    tab.choose("Unit of plain-number times", "day")
    tab.click("Read the tables")
    tab.see("What does each value of status mean?")
    tab.choose("2 (140 entities)", "The event to forecast")
    tab.choose("1 (29 entities)", "Something else that rules it out")
    tab.click("Use these meanings")
    tab.see("Each input alone")
    tab.see("With a competing outcome, which rules the event out: 29.")
    tab.train(horizon=730)
