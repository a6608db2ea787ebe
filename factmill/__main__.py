"""`python -m factmill`"""

from factmill.cli.main import main

raise SystemExit(main())
