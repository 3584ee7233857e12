"""`python -m bnlang`."""

import sys

from bnlang.cli.main import main

sys.exit(main())
