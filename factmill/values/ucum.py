"""The units' codes in UCUM, the Unified Code for Units of Measure."""

import re

from factmill.values.units import CURRENCIES, UNITS

# The units whose symbol is not their code. Each has its preferred code first.
_CODES = {
    "µm": "um",
    "in": "[in_i] [in_us] [in_br]",
    "ft": "[ft_i] [ft_us] [ft_br]",
    "yd": "[yd_i] [yd_us] [yd_br]",
    "mi": "[mi_i] [mi_us] [mi_br]",
    "nmi": "[nmi_i]",
    "ha": "har hm2",
    "ft2": "[sft_i] [ft_i]2",
    "acre": "[acr_us] [acr_br]",
    "mi2": "[mi_i]2 [smi_us]",
    "mL": "mL ml cm3",
    "L": "L l dm3",
    "µg": "ug",
    "oz": "[oz_av]",
    "lb": "[lb_av]",
    "day": "d",
    "week": "wk",
    "month": "mo mo_j mo_g",
    "year": "a a_j a_g a_t",
    "mph": "[mi_i]/h",
    "kn": "[kn_i] [nmi_i]/h",
    "°C": "Cel",
    "°F": "[degF]",
    "hp": "[HP]",
    "mmHg": "mm[Hg]",
    "MB": "MBy",
    "GB": "GBy",
    "TB": "TBy",
    "µg/kg": "ug/kg",
    "mg/L": "mg/L mg/l",
    "mg/dL": "mg/dL mg/dl",
    "g/mol": "g/mol u",
}
_SYMBOLS = {code: symbol for symbol, codes in _CODES.items() for code in codes.split()} | {"1": ""}
ANNOTATION = re.compile(r"\{[^{}]*\}")
NEGATIVE_POWER = re.compile(r"\.([^./]+)-1$")
WIKIDATA_ITEM = re.compile(r"Q\d+")


def get_ucum_code(symbol: str) -> str | None:
    """Return None for a currency or a Wikidata item. Any other unlisted `symbol` is a code."""
    if symbol in CURRENCIES or WIKIDATA_ITEM.fullmatch(symbol):
        return None
    return _CODES.get(symbol, symbol).split()[0] if symbol in UNITS else symbol


def get_unit_symbol(code: str) -> str:
    """Return the symbol for a UCUM `code`, or '' for unity. An unlisted code is returned as is.

    So `ft`, `yd` and `MB` are feet, yards and megabytes, as their writers mean, although UCUM
    defines them as femtotonnes, yoctodays and megabels.
    """
    normalized = NEGATIVE_POWER.sub(r"/\1", ANNOTATION.sub("", code))
    return _SYMBOLS.get(normalized, normalized)
