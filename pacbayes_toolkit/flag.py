"""A flag that a model, or a kind of evidence, adds to the command."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Flag:
    """The flag for the keyword or field `name`: `--step-size` for "step_size". Unless it is given, nothing is passed.

    - `parse` turns a word into a value, and raises `ValueError` if it cannot. With `bool` the flag is a switch, and
      `opposite` may name a second switch that gives False.
    - `choices` lists the words that it takes, and `metavar` stands for its words in the help.
    - With `nargs` above 1 it takes that many words, as a tuple. If `listed`, it takes items between commas, as a list.
      If `repeatable`, it may be given several times, and gives a tuple.
    - `default` is passed in place of nothing.

    >>> scale = pb.Flag("scale", "The least and greatest value.", parse=float, nargs=2, metavar="LO HI")
    """

    name: str
    help: str
    _: KW_ONLY
    parse: Callable[[str], object] = str
    opposite: str | None = None
    choices: tuple[str, ...] = ()
    metavar: str | None = None
    nargs: int = 1
    listed: bool = False
    repeatable: bool = False
    default: object = None
