"""What SATCAT's owner codes stand for. Only filters and pages use this: detection never does."""

_TABLE = """
AB Arabsat; ABS Asia Broadcast Satellite; AC AsiaSat; ALG Algeria; ANG Angola; ARGN Argentina; ARM Armenia;
ASRA Austria; AUS Australia; AZER Azerbaijan; BEL Belgium; BELA Belarus; BERM Bermuda; BGD Bangladesh; BHR Bahrain;
BHUT Bhutan; BOL Bolivia; BRAZ Brazil; BUL Bulgaria; BWA Botswana; CA Canada; CHBZ China and Brazil; CHLE Chile;
CIS Russia; COL Colombia; CRI Costa Rica; CZCH Czechia; DEN Denmark; DJI Djibouti; ECU Ecuador; EGYP Egypt;
ESA European Space Agency; ESRO European Space Research Organization; EST Estonia; ETH Ethiopia; EUME Eumetsat;
EUTE Eutelsat; FGER France and Germany; FIN Finland; FR France; FRIT France and Italy; GER Germany; GHA Ghana;
GLOB Globalstar; GREC Greece; GRSA Greece and Saudi Arabia; GUAT Guatemala; HRV Croatia; HUN Hungary; IM Inmarsat;
IND India; INDO Indonesia; IRAN Iran; IRAQ Iraq; IRL Ireland; ISRA Israel; ISS International Space Station;
IT Italy; ITSO Intelsat; JOR Jordan; JPN Japan; KAZ Kazakhstan; KEN Kenya; KWT Kuwait; LAOS Laos; LKA Sri Lanka;
LTU Lithuania; LUXE Luxembourg; MA Morocco; MALA Malaysia; MCO Monaco; MDA Moldova; MEX Mexico; MMR Myanmar;
MNE Montenegro; MNG Mongolia; MUS Mauritius; NATO NATO; NETH Netherlands; NICO New ICO; NIG Nigeria;
NKOR North Korea; NOR Norway; NPL Nepal; NZ New Zealand; O3B O3b Networks; ORB Orbcomm; PAKI Pakistan; PERU Peru;
POL Poland; POR Portugal; PRC China; PRY Paraguay; RASC RascomStar; ROC Taiwan; ROM Romania; RP Philippines;
RWA Rwanda; SAFR South Africa; SAUD Saudi Arabia; SDN Sudan; SEAL Sea Launch; SEN Senegal; SES SES;
SGJP Singapore and Japan; SING Singapore; SKOR South Korea; SLB Solomon Islands; SPN Spain;
STCT Singapore and Taiwan; SVK Slovakia; SVN Slovenia; SWED Sweden; SWTZ Switzerland; TBD to be determined;
THAI Thailand; TMMC Turkmenistan and Monaco; TUN Tunisia; TURK Türkiye; UAE United Arab Emirates; UGA Uganda;
UK United Kingdom; UKR Ukraine; UNK unknown; URY Uruguay; US United States; USBZ United States and Brazil;
VAT Vatican; VENZ Venezuela; VTNM Vietnam; ZWE Zimbabwe
"""
OWNERS = dict(entry.strip().split(" ", 1) for entry in _TABLE.split(";"))

OTHER_NAMES = {
    "CIS": ("Russian Federation", "RU", "RUS", "USSR", "Soviet Union", "Commonwealth of Independent States"),
    "CZCH": ("Czech Republic",),
    "FR": ("FRA",),
    "GER": ("DE", "DEU"),
    "JPN": ("JP",),
    "NETH": ("Holland",),
    "NKOR": ("Korea", "DPRK"),
    "PRC": ("People's Republic of China", "CN", "CHN"),
    "SKOR": ("Korea", "Republic of Korea", "ROK"),
    "TURK": ("Turkey", "Turkiye"),
    "UK": ("Britain", "Great Britain", "GB", "GBR"),
    "US": ("USA", "United States of America", "America"),
}
