"""Subcommands whose flags come from plugins, and so are known only once the command line has been seen."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import click

from ..flag import Flag
from . import options
from .options import Listed, flag_name, given
from .output import notice

_PREFIX = "declared_"  # Keeps a plugin's names apart from those of the subcommand's own parameters.
_CLICKS_OWN: Mapping[object, "click.ParamType[Any]"] = {str: click.STRING, int: click.INT, float: click.FLOAT}


@dataclass(frozen=True)
class Extension:
    """The flags that a subcommand gains, and the `help` that then replaces its own.

    `hidden` ones are parsed only so that the subcommand can say why they do not apply.
    """

    shown: Sequence[Flag]
    hidden: Sequence[Flag] = ()
    help: str | None = None


class ExtensibleCommand(click.Command):
    """Its flags depend on the registered subject, such as a model, that its argument `name` holds."""

    def subjects(self) -> Collection[str]:
        """The names that the argument may hold."""
        return ()

    def extension(self, subject: str | None) -> Extension:
        """What the subcommand gains for this subject, or for none."""
        raise NotImplementedError

    def extended(self, subject: str | None) -> click.Command:
        """An ordinary subcommand, with the flags of this subject before its own."""
        extension = self.extension(subject)
        taken = self._own_words()
        _notice_clashes(extension.shown, taken)
        added = []
        for flag in (*extension.shown, *extension.hidden):
            if taken.isdisjoint(_words_of(flag)):
                taken.update(_words_of(flag))
                added.append(_option_for(flag, hidden=flag not in extension.shown))
        parameters = [*added, *self.params]
        return click.Command(self.name, callback=self.callback, params=parameters, help=extension.help or self.help)

    def _own_words(self) -> set[str]:
        words = {"--help"}
        for parameter in self.params:
            words.update(parameter.opts, parameter.secondary_opts)
        return words

    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        _load_plugins.make_context(info_name, list(args))
        return self.extended(self._subject_in(args)).make_context(info_name, args, parent, **extra)

    def _subject_in(self, words: Sequence[str]) -> str | None:
        """Flags may come first, and their values may look like subjects, so a parse decides among several."""
        subjects = self.subjects()
        candidates = [word for word in words if word in subjects]
        for candidate in candidates[:-1]:
            trial = self.extended(candidate).make_context(self.name, list(words), resilient_parsing=True)
            if trial.params.get("name") == candidate:
                return candidate
        return candidates[-1] if candidates else None


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@options.plugin
def _load_plugins() -> None:
    """Parsing a command line with this loads its plugin files, and ignores the rest."""


def declared_values(parameters: Mapping[str, object]) -> dict[str, object]:
    """The values that were given to the plugins' flags, by their declared names."""
    return {name.removeprefix(_PREFIX): value for name, value in given(parameters).items() if name.startswith(_PREFIX)}


def defaults_of(flags: Iterable[Flag]) -> dict[str, object]:
    """The values of those flags that have one without being given."""
    return {flag.name: flag.default for flag in flags if flag.default is not None}


def _notice_clashes(flags: Iterable[Flag], own_words: set[str]) -> None:
    for flag in flags:
        if not own_words.isdisjoint(_words_of(flag)):
            notice(f"A plugin's {flag_name(flag.name)} is left out, as the command has that flag; it needs renaming.")


def _words_of(flag: Flag) -> list[str]:
    return [flag_name(name) for name in (flag.name, flag.opposite) if name is not None]


def _option_for(flag: Flag, hidden: bool) -> click.Option:
    names = ["/".join(_words_of(flag)), _PREFIX + flag.name]
    if flag.parse is bool:
        return click.Option(names, is_flag=True, default=None, help=flag.help, hidden=hidden)
    return click.Option(
        names,
        type=Listed(flag.parse) if _lists_numbers(flag) else _Words(flag),
        nargs=flag.nargs,
        multiple=flag.repeatable,
        metavar=flag.metavar or _usual_metavar(flag),
        help=flag.help,
        hidden=hidden,
    )


def _lists_numbers(flag: Flag) -> bool:
    return flag.listed and flag.parse in (int, float) and not flag.choices


def _usual_metavar(flag: Flag) -> str:
    if flag.choices:
        return f"[{'|'.join(flag.choices)}]"
    if flag.listed:
        return "A,B,…"
    return " ".join(flag.nargs * [_CLICKS_OWN.get(flag.parse, click.STRING).name.upper()])


class _Words(click.ParamType):  # type: ignore[type-arg]
    """Reads the words after a declared flag."""

    name = "words"

    def __init__(self, flag: Flag) -> None:
        self._flag = flag
        self.choices = flag.choices

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> object:
        if self._flag.listed:
            return [self._item(word.strip(), param, ctx) for word in value.split(",")]
        return self._item(value, param, ctx)

    def _item(self, word: str, param: click.Parameter | None, ctx: click.Context | None) -> object:
        if self.choices:
            click.Choice(self.choices).convert(word, param, ctx)
        if self._flag.parse in _CLICKS_OWN:
            return _CLICKS_OWN[self._flag.parse].convert(word, param, ctx)
        try:
            return self._flag.parse(word)
        except ValueError as error:
            self.fail(str(error), param, ctx)
