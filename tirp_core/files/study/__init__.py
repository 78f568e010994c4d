"""From tables to a cohort. Every reader in `readers` takes the same two steps.

1. `stated_study` opens the files and gives a `mapping`: each column's role, and what the outcomes mean.
   The roles come from `columns`: a standard layout, a saved study, or the user's answer to a suggestion.
2. `assembly` reads each table's IDs and times (`mapped_table`), makes its rows into `inputs` and
   `outcomes`, and builds the cohort from both.

Where a guess could change the result, either step raises a `StudyQuestion`.
"""
