"""The numbers, dates and names that a source lacks. Every text here is model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctrlsum_plugin.checking.checker import Checker
from ctrlsum_plugin.core.document import Document, Marked, Section


def missing(source, claim):
    return Checker(entailment=False).source(source).missing(claim)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("40%", "forty per cent"),
        ("£1.2m", "1.2 million pounds"),
        ("$3bn", "three billion dollars"),
        ("1,200,000", "1.2 million"),
        ("£40k", "£40,000"),
        ("half a million", "500,000"),
        ("two and a half million", "2.5m"),
        ("twenty-five", "25"),
        ("a hundred and five", "105"),
        ("the 21st", "the twenty-first"),
        ("two dozen", "24"),
        ("2.50", "2.5"),
        ("３５", "35"),
        ("5th of March", "March 5"),
        ("Sept. 9", "9 September"),
        ("the U.S.", "the United States"),
        ("the UK", "Britain"),
        ("Italian", "Italy"),
        ("José Núñez", "Jose Nunez"),
        ("O’Brien's", "OBrien"),
        ("Peruvian", "Peru"),
        ("Danish", "Denmark"),
        ("the Netherlands", "Dutch"),
        ("European", "Europe"),
        ("NASA", "Nasa"),
        ("10^6", "a million"),
        ("3 × 10⁻²", "0.03"),
        ("2.5 x 10^-3", "0.0025"),
        ("5 mg", "five milligrams"),
        ("12 km", "12,000 metres"),
        ("£40", "40 pounds"),
        ("USD 40", "$40"),
        ("20°C", "20 degrees Celsius"),
        ("-5 degrees", "5 degrees below zero"),
        ("−5C", "minus five degrees"),
    ],
)
def test_two_ways_to_write_one_thing_are_the_same(one, other):
    for source, claim in ((one, other), (other, one)):
        assert missing(f"It came to {source} in the end.", f"They spoke of {claim} again.") == []
        assert missing("It came to nothing in the end.", f"They spoke of {claim} again.") != []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("5 mg", "5 g"),
        ("5mg", "5 micrograms"),
        ("9 teraflops", "9 petaflops"),
        ("40 MW", "40 GW"),
        ("16 MB", "16 GB"),
        ("12 miles", "12 kilometres"),
        ("3 weeks", "3 months"),
        ("20°C", "20°F"),
        ("4%", "4 percentage points"),
        ("-5 degrees", "5 degrees"),
        ("+3%", "−3%"),
        ("< 5", "> 5"),
        ("more than 40", "fewer than 40"),
        ("£4m", "$4m"),
        ("4 million pounds", "4 million dollars"),
        ("€40", "40 yen"),
    ],
)
def test_a_quantity_is_compared_whole(one, other):
    for source, claim in ((one, other), (other, one)):
        assert missing(f"It came to {source} in the end.", f"It came to {claim}.") == [claim]


@pytest.mark.parametrize(
    ("source", "claim", "lacking"),
    [
        ("The dose is 5 mg. We asked 5 nurses.", "The dose is 5 g.", ["5 g"]),
        ("Ann, 25, ran 25 miles.", "The 25-year-old ran.", []),
        ("It is 5 miles long.", "It is 8 km long.", []),
        ("It is 5 miles long.", "It is 9 km long.", ["9"]),
        ("Output changed by -3%.", "Output fell by 3%.", []),
        ("They won 3-1, and took 5-7 days.", "They let in 1 and took up to 7 days.", []),
        ("It covers 10^6 acres.", "It covers 10^9 acres.", ["10^9"]),
        ("It covers 40 m^2.", "It covers 2 floors.", ["2"]),
        ("They found a store of guns.", "They found an arsenal.", []),
        ("Costs rose.", "Budget Impact: costs rose.", []),
        ("It is in Peru.", "It is Chilean.", ["Chilean"]),
        ("She called it a bold, new plan.", "She called it “a bold new plan”.", []),
        ("She called it a bold new plan.", 'She said "a bold ... plan."', []),
        ("She called it a bold new plan.", 'She called it "a brave plan".', ['"a brave plan"']),
        ("She called it a bold new plan.", "She called it 'brave' today.", ["'brave'"]),
        ("The boys' and girls' teams won.", "The girls' team and the boys' team didn't lose.", []),
    ],
)
def test_units_names_and_quotations_in_their_setting(source, claim, lacking):
    assert missing(source, claim) == lacking


SOURCE = (
    "Daniel Okoro, 52, paid £1.2 million on 5 March for a farm near Perth in Australia. "
    "His sister Paula Lindqvist keeps 300 sheep, and may tell us why. It opens at 3.30pm."
)


@pytest.mark.parametrize(
    ("claim", "lacking"),
    [
        ("Okoro paid £1.2bn.", ["1.2bn"]),
        ("Okoro paid £1.3m for forty sheep.", ["1.3m", "forty"]),
        ("He paid on March 6.", ["March 6"]),
        ("He paid on 5 April.", ["5 April"]),
        ("He paid on Friday, in May.", ["Friday", "May"]),
        ("It opens at 3:30.", []),
        ("No one was the first of thousands.", []),
        ("Dan Okoro bought a farm.", []),
        ("Paul Lindqvist keeps sheep.", ["Paul"]),
        ("Daniel Lindqvist keeps sheep.", ["Daniel Lindqvist"]),
        ("They bought Okoro Farm.", ["Farm"]),
        ("The farm is in Austria.", ["Austria"]),
        ("The farm is in the US.", ["US"]),
        ("It was sold by Mr Young to Ann Zorbek's son.", ["Young", "Ann Zorbek"]),
        ("Meanwhile, I hear that Okoro's sheep thrive.", []),
        ("Jenkins bought a farm.", ["Jenkins"]),
        ("Father-of-many Okoro Splashes Out On Sprawling Farm", []),
        ("Okoro Splashes Out On Farm Near Sydney", ["Sydney"]),
        ("Okoros sister reveals HUGE flock in STUNNING photos", []),
        ("OKORO BUYS FARM FROM JENKINS", ["JENKINS"]),
        ("okoro does n't own a farm in london", ["london"]),
    ],
)
def test_what_is_lacking_is_given_as_written(claim, lacking):
    assert missing(SOURCE, claim) == lacking


def test_a_decimal_is_no_time_and_does_not_vouch_for_its_parts():
    assert missing("Prices rose by 2.15 per cent.", "Prices rose by 15 per cent.") == ["15"]


def test_a_tokenized_source_in_lower_case():
    source = ["about 13, 500 fans saw smith in london on may 3 .", "he earns $ 1. 7 million ."]
    assert missing(source, "Smith, who earns $1.7m, drew 13,500 to London on May 3.") == []
    assert missing(source, "smith met zorbek in paris .") == ["zorbek", "paris"]


def test_a_date_in_digits_has_its_month():
    assert missing("It was filed on 2021-03-05.", "It was filed on 5 March 2021.") == []
    assert missing("It was filed on 2021-03-05.", "It was filed on 3 May.") == ["3 May"]


def test_a_title_a_heading_and_a_speaker_are_part_of_the_source():
    structure = {"sections": (Section("Plans for 2031", 0),), "speakers": (Marked(0, 9, "Priya"),)}
    document = Document("", "We agree.", {}, "", title="Norvell board", **structure)
    assert missing(document, "Priya of Norvell agrees to the plans for 2031.") == []


@pytest.mark.parametrize(
    ("language", "source", "claim", "lacking"),
    [
        ("fr", "Elle a vendu quarante vélos à Lyon.", "Ensuite 40 vélos vont à Nice.", ["Nice"]),
        ("de", "Sie verkaufte vierzig Räder.", "Der Verkauf von 40 Rädern, nicht 41.", ["41"]),
        ("ja", "東京で３万人が集まった。", "30,000人が12時に集まる", ["12"]),
    ],
)
def test_other_languages(language, source, claim, lacking):
    assert missing(Document("", source, {}, "", language=language), claim) == lacking


PIECES = "1 05 2.5 1,000 , . - ' ’s m % million half a and two second of March May U.S. Ann Lee the"
TEXTS = st.lists(st.sampled_from([*PIECES.split(), " ", " ", " "]) | st.text(max_size=2)).map(
    "".join
)


@given(TEXTS, TEXTS)
def test_a_sentence_of_the_source_lacks_nothing(sentence, other):
    source = Checker(entailment=False).source([other, sentence])
    assert source.missing(sentence) == []


@given(st.integers(2, 10**9), st.integers(2, 10**9))
def test_numbers_are_equal_just_when_their_values_are(given_number, claimed):
    assert missing(f"It holds {given_number:,} books.", f"It holds {given_number} books.") == []
    lacking = missing(f"It holds {given_number} books.", f"It holds {claimed:,} books.")
    assert lacking == ([] if claimed == given_number else [f"{claimed:,}"])


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("A fire shut Harwick airport.", "A fire shut Harwick Airport."),
        ("Floods hit Harwick's council.", "Floods hit Harwick Council."),
        ("Floods hit the city of Harwick.", "Floods hit Harwick City."),
        ("In Harwick, voters chose Jane Okoro as mayor.", "Harwick Mayor Jane Okoro won."),
    ],
)
def test_a_plain_word_beside_a_name_may_take_a_capital(source, claim):
    assert missing(source, claim) == []


def test_one_names_last_word_does_not_vouch_for_anothers():
    source = "Stanmoor City lost their last game of the season, away to Harwick."
    assert missing(source, "Harwick City beat Stanmoor City.") == ["City"]


def test_a_sentence_full_of_names_is_not_taken_for_a_title():
    source = "On Saturday, Harwick will host Stanmoor at the Liberty Stadium."
    assert missing(source, "Harwick City host Stanmoor at the Liberty Stadium.") == ["City"]
