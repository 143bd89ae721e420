"""Office's equations (OMML) on one line. Word, PowerPoint and RTF store them alike."""

from collections.abc import Callable
from typing import Any

from ctrlsum_plugin.readers.formats.office.flow import SOFT_SPACE, resolve_soft_spaces
from ctrlsum_plugin.readers.notation import enclose, fraction, root


def equation(element: Any, text_of: Callable[[Any], str]) -> str:
    """The text of an equation. `text_of` gives the visible text of one run."""

    def parts(name: str = "*") -> list[str]:
        return [equation(child, text_of) for child in element.iterfind(name)]

    def part(name: str) -> str:
        return resolve_soft_spaces("".join(parts(name))).strip()

    def script(sign: str, name: str) -> str:
        text = part(name).replace("∘", "°")
        return text if text in ("", "°", "′", "″", "'") else sign + enclose(text) + SOFT_SPACE

    def setting(name: str, default: str = "") -> str:
        found = element.find(f"{element.tag}Pr/{name}")
        return default if found is None else found.get("val", "")

    match element.tag:
        case "r":
            return text_of(element).replace("\u2061", SOFT_SPACE)
        case "f" if setting("type") == "noBar":
            return f"{part('num')} choose {part('den')}"
        case "f":
            sides = part("num"), part("den")
            return SOFT_SPACE + fraction(*sides) + SOFT_SPACE if any(sides) else ""
        case "rad":
            return root(part("e"), part("deg")) + SOFT_SPACE
        case "sSup" | "sSub" | "sSubSup":
            base = enclose(part("e")) if element.find("e/f") is not None else part("e")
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
            return SOFT_SPACE + SOFT_SPACE.join(parts())
        case "m" | "mr" | "eqArr" | "oMathPara":
            return (", " if element.tag == "mr" else "; ").join(filter(None, parts()))
        case "phant" if setting("show") in ("0", "off", "false"):
            return ""
    return "".join(parts())
