"""Names drawn at random, so that a model learns to copy a speaker's name and remembers none."""

import random
import re
from collections.abc import Mapping

FIRST = """
Aaron Abby Ada Adam Ahmed Aiko Aisha Alan Alex Alice Amara Amy Ana Andre Anika Anton Arjun Bea Ben
Beth Bianca Bob Bruno Callum Carla Carlos Cathy Chen Chloe Chris Clara Colin Dana Daniel Dave
Deepa Diego Dmitri Donna Ed Elena Eli Ella Emeka Emma Eric Esther Ethan Eva Farah Felix Fiona
Frank Freya Gabe Gemma George Gina Greg Hana Harry Hassan Helen Hiro Hugo Ian Imani Ines Ingrid
Isaac Ivan Jack Jade Jamal Jane Javier Jen Jess Jo Joel Jonas Josh Julia Kai Karen Kate Keith
Kenji Kim Kofi Lara Lars Laura Leah Leo Liam Lily Lin Liz Lucas Lucy Luis Maja Marco Maria Marta
Matt Maya Meg Mei Mia Mike Mina Molly Nadia Naomi Nate Neil Nick Nina Noah Nora Olga Oliver Omar
Oscar Owen Pablo Pam Paula Pete Phil Piotr Priya Rachel Rafael Raj Ravi Rita Rob Rosa Ruth Ryan
Sam Sana Sara Sean Simon Sofia Steve Sue Sven Tara Tariq Tess Theo Tim Tina Tom Tomas Uma Vera
Victor Wei Wendy Xavier Yara Yusuf Zach Zoe
""".split()  # noqa: SIM905
LAST = """
Abbott Adeyemi Alvarez Andersen Bauer Bennett Bianchi Chandra Costa Dalton Demir Doyle Dubois
Eriksson Farouk Fischer Fraser Garcia Gupta Haddad Hansen Hughes Ito Ivanov Jansen Kaplan Khan
Kowalski Larsen Lee Lindqvist Mahlangu Marsh Mendez Moreau Murphy Nakamura Nguyen Novak O'Brien
Okoye Park Patel Pereira Quinn Rahman Reid Rossi Santos Schmidt Shah Silva Singh Tanaka Torres
Varga Walsh Wang Weber
""".split()  # noqa: SIM905
ROLES = (
    """
Analyst, Architect, Chair, Client, Consultant, Coordinator, Developer, Director, Editor, Engineer,
Facilitator, Finance, Head Chef, Host, Intern, Lab Technician, Legal, Moderator, Nurse C,
Operations, Planner, Producer, Product Owner, Researcher B, Sales Lead, Secretary, Site Foreman,
Student A, Team Lead, Tester, Treasurer, Volunteer
""".strip()
    .replace("\n", " ")
    .split(", ")
)
# Most of the meetings design a remote control.
PRODUCTS = (
    """
alarm, camera, charger, console, controller, dashboard, doorbell, handset, headset, kettle,
keypad, lamp, meter, monitor, pedometer, player, printer, projector, radio, scanner, sensor,
speaker, tablet, terminal, thermostat, timer, toy, tracker
""".strip()
    .replace("\n", " ")
    .split(", ")
)


def drawn(count: int, draw: random.Random, *, personal: bool = False) -> list[str]:
    """Labels of one style, as one transcript has. `personal` ones begin with a first name."""
    first, last = draw.sample(FIRST, count), draw.sample(LAST, count)
    full = [f"{one} {other}" for one, other in zip(first, last, strict=True)]
    if personal:
        return draw.choice([first, first, first, full])
    numbered = draw.choice(["Speaker {}", "SPEAKER_0{}", "Participant {}"])
    numbers = [numbered.format(number + 1) for number in draw.sample(range(count), count)]
    return draw.choices([first, full, draw.sample(ROLES, count), numbers], [4, 3, 3, 1])[0]


def replaced(text: str, names: Mapping[str, str]) -> str:
    """All at once, so that no new name is replaced in its turn. The keys are patterns."""
    if not names:
        return text
    new = list(names.values())
    pattern = "|".join(rf"\b({old})(?!\w)" for old in names)
    return re.sub(pattern, lambda found: new[(found.lastindex or 1) - 1], text)
