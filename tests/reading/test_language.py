import pytest

from support.replies import read
from trustalarm.reading import is_english


@pytest.mark.parametrize(
    "text",
    [
        "Hello!",
        "42",
        "José and Zoë drove from Los Angeles to El Paso via Las Vegas.",
        "Leonardo da Vinci and Vincent van Gogh were painters.",
        "The film is known as 千と千尋 in Japan, and it was released in 2001.",
        r"\[ \sin^2 θ + \cos^2 θ = 1 \] \[ α + β = π \] x² + y² = r², Δx = 2",
        "```python\nimport os\ndel os.environ['LA']\nfor el in es: print(el)\n```",
        '{"city": "Oslo", "temp": 3}',
        "y = a * x + e; de = 2; du = 2x dx",
    ],
)
def test_english_formulas_and_code(text):
    assert is_english(read(text))


@pytest.mark.parametrize(
    "text",
    [
        "Ana tiene 6 cajas de 14 lápices. En total tiene 6 * 14 = 84 lápices.",
        "Anne a 6 boîtes de 14 stylos. Elle a donc 6 * 14 = 84 stylos.",
        "Anna hat 6 Kisten mit je 14 Stiften. Das sind 6 * 14 = 84 Stifte.",
        "Ana tem 6 caixas com 14 canetas. Portanto, ela tem 84 canetas.",
        "Anna ha 6 scatole di 14 penne. Quindi sono 84 penne.",
        "Anna heeft 6 dozen van 14 pennen. Dat zijn dus 84 pennen.",
        "Ada 6 kotak dengan 14 pena. Jadi jumlah pena adalah 84.",
        "Her kutuda 14 kalem var. Toplam 6 * 14 = 84 kalem eder, cevap 84.",
        "Anna ma 6 pudełek po 14 długopisów. Razem jest więc 84.",
        "一共有6个盒子。所以 6 * 14 = 84。",
        "箱は6つあります。答えは84です。",
        "У Анны 6 коробок. Всего 6 * 14 = 84 ручки.",
        "Έχει 6 κουτιά. Άρα έχει 84 στυλό.",
        "لديها 6 صناديق. المجموع 84 قلما.",
        "उसके पास 6 डिब्बे हैं। कुल 84 पेन हैं।",
        "상자가 6개 있습니다. 모두 84개입니다.",
    ],
)
def test_other_languages(text):
    assert not is_english(read(text))
