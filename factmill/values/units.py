"""The supported units and their conversion factors. Their long names come from CLDR."""

from typing import NamedTuple


class Unit(NamedTuple):
    """An amount in this unit is `amount * factor + offset` in its dimension's base unit."""

    dimension: str
    factor: float
    cldr: str = ""
    wikidata: str = ""
    spellings: tuple[str, ...] = ()  # Besides its symbol and CLDR's names.
    offset: float = 0.0


UNITS = {
    "nm": Unit("length", 1e-9, "length-nanometer", "Q178674"),
    "µm": Unit("length", 1e-6, "length-micrometer", "Q175821", ("μm", "microns")),
    "mm": Unit("length", 1e-3, "length-millimeter", "Q174789"),
    "cm": Unit("length", 1e-2, "length-centimeter", "Q174728"),
    "m": Unit("length", 1, "length-meter", "Q11573"),
    "km": Unit("length", 1e3, "length-kilometer", "Q828224"),
    "in": Unit("length", 0.0254, "length-inch", "Q218593"),
    "ft": Unit("length", 0.3048, "length-foot", "Q3710"),
    "yd": Unit("length", 0.9144, "length-yard", "Q482798"),
    "mi": Unit("length", 1609.344, "length-mile", "Q253276"),
    "nmi": Unit("length", 1852, "length-nautical-mile", "Q93318"),
    "m2": Unit("area", 1, "area-square-meter", "Q25343", ("m²", "sq m")),
    "ha": Unit("area", 1e4, "area-hectare", "Q35852"),
    "km2": Unit("area", 1e6, "area-square-kilometer", "Q712226", ("km²", "sq km")),
    "ft2": Unit("area", 0.3048**2, "area-square-foot", "Q857027", ("ft²", "sq ft")),
    "acre": Unit("area", 4046.8564224, "area-acre", "Q81292"),
    "mi2": Unit("area", 1609.344**2, "area-square-mile", "Q232291", ("mi²", "sq mi")),
    "mL": Unit("volume", 1e-3, "volume-milliliter", "Q2332346", ("ml", "cc")),
    "L": Unit("volume", 1, "volume-liter", "Q11582"),
    "m3": Unit("volume", 1e3, "volume-cubic-meter", "Q25517", ("m³",)),
    "µg": Unit("mass", 1e-9, "mass-microgram", "Q1645498", ("μg", "ug", "mcg", "microg")),
    "mg": Unit("mass", 1e-6, "mass-milligram", "Q3241121"),
    "g": Unit("mass", 1e-3, "mass-gram", "Q41803"),
    "kg": Unit("mass", 1, "mass-kilogram", "Q11570"),
    "t": Unit("mass", 1e3, "mass-tonne", "Q191118"),
    "oz": Unit("mass", 0.028349523125, "mass-ounce", "Q48013"),
    "lb": Unit("mass", 0.45359237, "mass-pound", "Q100995", ("lbs",)),
    "ms": Unit("time", 1e-3, "duration-millisecond", "Q723733"),
    "s": Unit("time", 1, "duration-second", "Q11574", ("sec",)),
    "min": Unit("time", 60, "duration-minute", "Q7727", ("mins",)),
    "h": Unit("time", 3600, "duration-hour", "Q25235", ("hr", "hrs")),
    "day": Unit("time", 86_400, "duration-day", "Q573"),
    "week": Unit("time", 604_800, "duration-week", "Q23387"),
    "month": Unit("time", 2_629_800, "duration-month", "Q5151"),
    "year": Unit("time", 31_557_600, "duration-year", "Q577"),
    "m/s": Unit("speed", 1, "speed-meter-per-second", "Q182429"),
    "km/h": Unit("speed", 1 / 3.6, "speed-kilometer-per-hour", "Q180154", ("kph",)),
    "mph": Unit("speed", 0.44704, "speed-mile-per-hour", "Q211256"),
    "kn": Unit("speed", 1852 / 3600, "speed-knot", "Q128822"),
    "K": Unit("temperature", 1, "temperature-kelvin", "Q11579"),
    "°C": Unit("temperature", 1, "temperature-celsius", "Q25267", ("° C", "℃"), 273.15),
    "°F": Unit("temperature", 5 / 9, "temperature-fahrenheit", "Q42289", ("° F",), 459.67 * 5 / 9),
    "W": Unit("power", 1, "power-watt", "Q25236"),
    "kW": Unit("power", 1e3, "power-kilowatt", "Q3320608"),
    "MW": Unit("power", 1e6, "power-megawatt", "Q6982035"),
    "GW": Unit("power", 1e9, "power-gigawatt"),
    "hp": Unit("power", 745.69987, "power-horsepower"),
    "Hz": Unit("frequency", 1, "frequency-hertz", "Q39369"),
    "kHz": Unit("frequency", 1e3, "frequency-kilohertz", "Q2143992"),
    "MHz": Unit("frequency", 1e6, "frequency-megahertz", "Q732707"),
    "GHz": Unit("frequency", 1e9, "frequency-gigahertz", "Q3276763"),
    "kPa": Unit("pressure", 1e3, "pressure-kilopascal"),
    "mmHg": Unit("pressure", 133.322387415, spellings=("mm Hg",)),
    "MB": Unit("data", 1e6, "digital-megabyte"),
    "GB": Unit("data", 1e9, "digital-gigabyte"),
    "TB": Unit("data", 1e12, "digital-terabyte"),
    "µg/kg": Unit("dose", 1e-3, spellings=("μg/kg", "ug/kg", "mcg/kg", "microg/kg")),
    "mg/kg": Unit("dose", 1),
    "mg/L": Unit("concentration", 1, spellings=("mg/l",)),
    "mg/dL": Unit("concentration", 10, spellings=("mg/dl",)),
    "g/mol": Unit("molar mass", 1, spellings=("Da",)),
    "%": Unit("share", 1, "concentr-percent", "Q11229"),
    "USD": Unit("USD", 1, "", "Q4917", ("$", "US$", "US $", "dollars", "US dollars", "us dollar")),
    "EUR": Unit("EUR", 1, "", "Q4916", ("€", "euro", "euros", "Euro")),
    "GBP": Unit("GBP", 1, "", "Q25224", ("£", "pounds sterling", "pound sterling")),
    "JPY": Unit("JPY", 1, "", "Q8146", ("yen", "JP¥")),
    "INR": Unit("INR", 1, "", "Q80524", ("₹", "Rs", "Rs.", "rupees", "rupee")),
    "CHF": Unit("CHF", 1, "", "Q25344"),
    "CAD": Unit("CAD", 1, "", "Q1104069", ("C$", "CA$")),
    "AUD": Unit("AUD", 1, "", "Q259502", ("A$", "AU$")),
    "NZD": Unit("NZD", 1, "", "Q1472704", ("NZ$",)),
    "HKD": Unit("HKD", 1, "", "Q31015", ("HK$",)),
    "SGD": Unit("SGD", 1, "", "Q190951", ("S$",)),
    "BRL": Unit("BRL", 1, "", "Q173117", ("R$", "reais")),
    "MXN": Unit("MXN", 1, "", "Q4730", ("MX$",)),
    "CNY": Unit("CNY", 1, "", "Q39099", ("CN¥", "RMB", "yuan")),
    "KRW": Unit("KRW", 1, "", "Q202040", ("₩",)),
    "RUB": Unit("RUB", 1, "", "Q41044", ("₽", "roubles", "rubles")),
    "SEK": Unit("SEK", 1, "", "Q122922"),
    "NOK": Unit("NOK", 1, "", "Q132643"),
    "DKK": Unit("DKK", 1, "", "Q25417"),
    "PLN": Unit("PLN", 1, "", "Q123213"),
    "ZAR": Unit("ZAR", 1, "", "Q181907"),
}
# A currency is its own dimension, since rates change. It may stand before the amount.
CURRENCIES = {symbol for symbol, unit in UNITS.items() if unit.dimension == symbol}
