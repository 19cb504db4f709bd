"""LaTeX becomes MathML when the site is built, so a reader needs no script and no connection."""

import html
import logging
import re

from latex2mathml.converter import convert

INLINE = re.compile(r'<span class="arithmatex">\\\((.*?)\\\)</span>', re.DOTALL)
DISPLAYED = re.compile(r'(?<=<div class="formula">)(.*?)(?=</div>)', re.DOTALL)
FUNCTION = re.compile(r"<mi>(ln|exp)</mi>")  # The converter leaves no space around these.
UNKNOWN_COMMAND = re.compile(r"\\[a-zA-Z]+")

log = logging.getLogger("mkdocs.mathematics")


def on_page_content(content, page, **_):
    def rendered(match, display):
        mathml = convert(html.unescape(match[1]), display=display)
        for command in UNKNOWN_COMMAND.findall(mathml):
            log.warning(f"{page.file.src_uri} has the unknown command {command}")
        return FUNCTION.sub(r'<mo lspace="0.1em" rspace="0.1em">\1</mo>', mathml)

    content = INLINE.sub(lambda match: rendered(match, "inline"), content)
    return DISPLAYED.sub(lambda match: rendered(match, "block"), content)
