import sys

from fastbandit.cli import main

sys.exit(main())
