"""What the worked example is set with: a preamble, any text, and matrices that fit the page."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.numbers import rounded_text
from mha_gui.formats.tex_text import escaped, typeset_number

MOST_SHOWN = 16  # rows, columns or heads; past this the middle is left out
_LONGEST_LABEL = 20
_SIGNS = {"√": r"\surd", "×": r"\times", "±": r"\pm", "−": "-", "Φ": r"\Phi"}  # every engine has these

_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage{iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\usepackage{lmodern}\else\usepackage{fontspec}\fi
\usepackage[margin=2cm]{geometry}
\usepackage{amsmath,graphicx}
\usepackage[table]{xcolor}
\definecolor{weight}{HTML}{6BAED6}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1.5ex}
\setlength{\lineskip}{2ex}
\raggedright
% \Fit shrinks a formula that is wider than the page; \Show also leaves a gap before its neighbour.
\newsavebox{\formula}
\newcommand{\Fit}[1]{\sbox{\formula}{$\displaystyle #1$}\leavevmode
  \ifdim\wd\formula>\linewidth\resizebox{\linewidth}{!}{\usebox{\formula}}\else\usebox{\formula}\fi}
\newcommand{\Show}[1]{\Fit{#1}\hskip 2.5em\relax}
\newcommand{\Token}[1]{\textsf{\small\textcolor{black!70}{#1}}}
"""
_UNICODE = r"""% \Unicode{code points}{text} uses the first font that has the text, or prints the code points.
% xelatex can use every font named here; pdflatex knows only Latin letters.
\ExplSyntaxOn
\clist_new:N \g_mha_fonts_clist
\bool_new:N \l_mha_found_bool
\ifPDFTeX \else
  \clist_map_inline:nn
    { DejaVu~Sans, Noto~Sans~CJK~JP, Noto~Sans~Devanagari, Noto~Sans~Thai,
      Arial~Unicode~MS, Hiragino~Sans, Segoe~UI, Yu~Gothic, Microsoft~YaHei, Malgun~Gothic }
    { \IfFontExistsTF {#1}
        { \exp_args:Nc \newfontfamily { mha #1 } {#1} [ Scale = 0.9 ]
          \clist_gput_right:Nn \g_mha_fonts_clist { mha #1 } } { } }
\fi
\cs_new:Npn \mha_has:n #1 { \cs_if_exist:cTF { u8: \codepoint_str_generate:n { "#1 } } }
\ifPDFTeX \else
  \cs_set:Npn \mha_has:n #1
    { \iffontchar \font "#1 ~ \expandafter \use_i:nn \else \expandafter \use_ii:nn \fi }
\fi
\NewDocumentCommand \Unicode { m m }
  { { \clist_set:Nx \l_tmpa_clist { relax, \g_mha_fonts_clist }
      \clist_map_inline:Nn \l_tmpa_clist
        { \use:c {##1} \bool_set_true:N \l_mha_found_bool
          \clist_map_inline:nn {#1} { \mha_has:n {####1} { } { \bool_set_false:N \l_mha_found_bool } }
          \bool_if:NT \l_mha_found_bool { \clist_map_break: } }
      \bool_if:NTF \l_mha_found_bool {#2}
        { \ttfamily \footnotesize \clist_map_inline:nn {#1} { [U+##1] } } }
    \allowbreak }
\ExplSyntaxOff
"""


def page(body: str) -> str:
    preamble = _PREAMBLE if body.isascii() else f"% !TEX program = xelatex\n{_PREAMBLE}{_UNICODE}"
    return f"{preamble}\\begin{{document}}\n{body}\n\\end{{document}}\n"


def text(words: str) -> str:
    """Users' text, such that it compiles on every engine and no character is lost or merged."""
    visible = "".join(
        character if character.isprintable() else repr(character)[1:-1]
        for character in unicodedata.normalize("NFC", words)
    )
    parts = []
    for (is_ascii, is_sign), characters in groupby(visible, lambda each: (each.isascii(), each in _SIGNS)):
        run = "".join(characters)
        if is_sign:
            parts += [rf"\ensuremath{{{_SIGNS[sign]}}}" for sign in run]
            continue
        if is_ascii:
            parts.append(re.sub(r"[-,`'!?](?=[-,`'])", r"\g<0>\\kern0pt{}", escaped(run)))  # -- is no dash
            continue
        # Scripts with joined letters are set a word at a time; wide ones may break between any two.
        for piece in run if unicodedata.east_asian_width(run[0]) in "WF" else [run]:
            parts.append(rf"\Unicode{{{','.join(f'{ord(each):04X}' for each in piece)}}}{{{piece}}}")
    return "".join(parts)


def token(label: str) -> str:
    short = text(label) if len(label) <= _LONGEST_LABEL else text(label[:_LONGEST_LABEL]) + r"\dots"
    return rf"\Token{{{short}}}"


def number(value: float) -> str:
    is_tiny = 0 < abs(value) < 1e-4
    return typeset_number(f"{value:.1e}" if is_tiny else rounded_text(value))


def shown(count: int, most: int = MOST_SHOWN) -> list[int | None]:
    """The indices to print, with None where some are left out."""
    return list(range(count)) if count <= most else [*range(most // 2), None, count - 1]


def matrix(values: Array, row_labels: Sequence[str] | None = None) -> str:
    cells = _cells(np.atleast_2d(values))
    brackets = rf"\left[{_array('r' * len(cells[0]), cells)}\right]"
    if row_labels is None:
        return brackets
    return brackets + _array("@{}l", [[label] for label in _tokens(row_labels, r"\vdots")])


def grid(values: Array, queries: Sequence[str], keys: Sequence[str], shaded: bool = False) -> str:
    """A table of queries by keys."""
    header = ["", *_tokens(keys, r"\cdots")]
    cells = _cells(values, shaded)
    rows = [[label, *row] for label, row in zip(_tokens(queries, r"\vdots"), cells, strict=True)]
    rows[0][0] = r"\hline " + rows[0][0]
    return _array("r|" + "r" * len(cells[0]), [header, *rows])


def _tokens(labels: Sequence[str], dots: str) -> list[str]:
    return [dots if index is None else token(labels[index]) for index in shown(len(labels))]


def _cells(values: Array, shaded: bool = False) -> list[list[str]]:
    def cell(row: int | None, column: int | None) -> str:
        if row is None or column is None:
            return r"\cdots" if row is not None else r"\vdots" if column is not None else r"\ddots"
        value = float(values[row, column])
        if math.isnan(value):
            return r"\cdot"
        if shaded and 0 <= value <= 1:
            return rf"\cellcolor{{weight!{value * 100:.0f}}}{rounded_text(value)}"
        return number(value)

    return [[cell(row, column) for column in shown(values.shape[1])] for row in shown(len(values))]


def _array(columns: str, rows: list[list[str]]) -> str:
    body = " \\\\\n".join(f"  {' & '.join(row)}" for row in rows)
    return f"\\begin{{array}}{{{columns}}}\n{body}\n\\end{{array}}"
