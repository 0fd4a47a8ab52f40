import pytest

from dcmn_plugin.data.markup import element_text, html_text, parse_xml

MEANINGS = {
    "<math><msup><mn>2</mn><mn>3</mn></msup></math>": "2^3",
    "<math><mn>1</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>": "1 1/2",
    "<math><mfrac><mrow><mi>x</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>64</mn></msqrt></mfrac></math>": (
        "(x+1)/(√64)"
    ),
    "<math><semantics><mroot><mn>8</mn><mn>3</mn></mroot><annotation>x</annotation></semantics></math>": (
        "8^(1/3)"
    ),
    "10<sup>-3</sup>, 2<sup>n+1</sup>, 2<sup>nd</sup>, H<sub>2</sub>O": "10^-3, 2^(n+1), 2nd, H₂O",
    '<ol type="I" start="3"><li><p>Ice</p></li><li>Iron</li></ol>': "III. Ice\nIV. Iron",
    '<ol style="list-style-type: lower-alpha"><li>Ice<ul><li>Cold</li></ul></li></ol>': "a. Ice\n• Cold",
    'Six<span style="display: none"> (key)</span><p hidden="">B</p>': "Six",
    "At <u>&#160;&#160;&#160;</u> or <u>at six</u>": "At ____ or at six",
}


@pytest.mark.parametrize(("html", "text"), MEANINGS.items())
def test_markup_keeps_its_meaning(html, text):
    assert html_text(html) == text
    assert element_text(parse_xml(f'<div xmlns="urn:any">{html}</div>'.encode(), "item.xml")) == text
