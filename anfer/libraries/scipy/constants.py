"""scipy.constants. Measured values change with each edition of CODATA, so only their types are given."""

from anfer import kit
from anfer.kit import Value
from anfer.libraries.scipy.declaring import rule

constants = kit.Library("scipy.constants")

_FLOATS = """
    pi golden golden_ratio degree arcmin arcminute arcsec arcsecond
    c speed_of_light mu_0 epsilon_0 h Planck hbar G gravitational_constant g e elementary_charge R gas_constant alpha
    fine_structure N_A Avogadro k Boltzmann sigma Stefan_Boltzmann Wien Rydberg
    m_e electron_mass m_p proton_mass m_n neutron_mass m_u u atomic_mass
    quetta ronna yotta zetta exa peta tera giga mega kilo hecto deka
    deci centi milli micro nano pico femto atto zepto yocto ronto quecto
    gram metric_ton grain lb pound blob slinch slug oz ounce stone long_ton short_ton troy_ounce troy_pound carat
    minute hour day week year Julian_year
    inch foot yard mile mil pt point survey_foot survey_mile nautical_mile fermi angstrom micron
    au astronomical_unit light_year parsec atm atmosphere bar torr mmHg psi hectare acre
    liter litre gallon gallon_US gallon_imp fluid_ounce fluid_ounce_US fluid_ounce_imp barrel bbl
    kmh mph mach speed_of_sound knot zero_Celsius degree_Fahrenheit
    eV electron_volt calorie calorie_th calorie_IT erg Btu Btu_IT Btu_th ton_TNT hp horsepower
    dyn dyne lbf pound_force kgf kilogram_force
"""
constants.members |= dict.fromkeys(_FLOATS.split(), kit.FLOAT)
constants.members |= dict.fromkeys(("kibi", "mebi", "gibi", "tebi", "pebi"), kit.INT)
constants.members["physical_constants"] = kit.Table(kit.STR, kit.tuple_of(kit.FLOAT, kit.STR, kit.FLOAT))


@rule(constants, "key", "value precision unit")
def _look_up(name: str) -> Value:
    return kit.STR if name == "unit" else kit.FLOAT


@rule(constants, "val old_scale new_scale")
def convert_temperature(val: Value) -> Value:
    """Only from Kelvin to Kelvin does nothing change."""
    array = kit.as_array(val)
    is_float = array.dtype is not None and array.dtype.kind == "f"
    return kit.Array(array.dtype if is_float else None, array.shape, False if array.shape else None)
