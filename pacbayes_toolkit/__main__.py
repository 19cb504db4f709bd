"""`python -m pacbayes_toolkit` is the `pacbayes` command."""

from .cli import main

raise SystemExit(main())
