"""Where one library refuses a call on purpose, and the other does not.

Each entry is a pattern for the ops and one for the message of the refusal. Differences in
values are never listed.
"""

ONLY_WE_REFUSE = []

ONLY_TENSORFLOW_REFUSES = []
