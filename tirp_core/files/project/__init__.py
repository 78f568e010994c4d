"""A project: the files of a study, how to read them, and the work done on them."""
