"""`fastbandit study`: how regret depends on smoothness and on adaptation to it.

`docs/algorithms/study.md` shows the results.
"""
