"""How people write the fields of a text table."""

import re

DELIMITERS = "\t;,| "
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
