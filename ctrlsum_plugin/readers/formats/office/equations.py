"""Office's equations on one line. Word, PowerPoint and RTF store them alike."""

from collections.abc import Callable
from typing import Any

from ctrlsum_plugin.readers.formats.office.flow import GAP, without_gaps
from ctrlsum_plugin.readers.notation import fraction, grouped, root


def equation(element: Any, text_of: Callable[[Any], str]) -> str:
    """`text_of` gives what a run shows."""

    def parts(name: str = "*") -> list[str]:
        return [equation(child, text_of) for child in element.iterfind(name)]

    def part(name: str) -> str:
        return without_gaps("".join(parts(name))).strip()

    def script(sign: str, name: str) -> str:
        text = part(name).replace("∘", "°")
        return text if text in ("", "°", "′", "″", "'") else sign + grouped(text) + GAP

    def setting(name: str, default: str = "") -> str:
        found = element.find(f"{element.tag}Pr/{name}")
        return default if found is None else found.get("val", "")

    match element.tag:
        case "r":
            return text_of(element).replace("\u2061", GAP)
        case "f" if setting("type") == "noBar":
            return f"{part('num')} choose {part('den')}"
        case "f":
            return GAP + fraction(*sides) + GAP if any(sides := (part("num"), part("den"))) else ""
        case "rad":
            return root(part("e"), part("deg")) + GAP
        case "sSup" | "sSub" | "sSubSup":
            base = grouped(part("e")) if element.find("e/f") is not None else part("e")
            return base + script("_", "sub") + script("^", "sup")
        case "sPre":
            return " " + script("_", "sub") + script("^", "sup") + part("e")
        case "limLow" | "limUpp":
            return part("e") + script("_" if element.tag == "limLow" else "^", "lim")
        case "nary":
            return f"{setting('chr', '∫')}{script('_', 'sub')}{script('^', 'sup')} {part('e')}"
        case "d":
            inside = setting("sepChr", "|").join(parts("e"))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "acc" | "bar":
            return part("e") + setting("chr", "\u0302" if element.tag == "acc" else "\u0305")
        case "func":
            return GAP + GAP.join(parts())
        case "m" | "mr" | "eqArr" | "oMathPara":
            return (", " if element.tag == "mr" else "; ").join(filter(None, parts()))
        case "phant" if setting("show") in ("0", "off", "false"):
            return ""
    return "".join(parts())
