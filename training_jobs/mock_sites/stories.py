"""What the mock sites write about. A story is a subject put into its site's patterns."""

from typing import NamedTuple


class Beat(NamedTuple):
    sections: dict[str, str]
    """Each section's subjects, separated by commas."""
    headlines: tuple[str, ...]
    sentences: tuple[str, ...]


TOWN = Beat(
    {
        "Harbour": "the night ferry, the old lighthouse, the fish market, the sea wall, the lifeboat "
        "station, the dry dock, the tidal pool, the north pier, the oyster fleet, the swing bridge, the "
        "marina",
        "Transport": "the tram line, the coast road, the cycle bridge, the branch railway, the bus depot, "
        "the hill tunnel, the park and ride, the station square, the school bus, the cliff lift, the ring "
        "road",
        "Culture": "the town library, the corn exchange, the folk festival, the maritime museum, the "
        "bandstand, the open-air cinema, the print studio, the youth orchestra, the winter market, the "
        "mural trail, the zoo",
    },
    (
        "Council backs a ten-year plan for {}",
        "What the new budget means for {}",
        "Volunteers rally to save {}",
        "A second life for {}",
        "Residents have their say on {}",
    ),
    (
        "After two years of debate, the future of {} was settled in a little under an hour.",
        "More than four hundred residents wrote in about {}, and most asked for the same thing.",
        "Work is expected to begin in spring and to last until the end of the following summer.",
        "Traders nearby welcome the decision, though several worry about the months of disruption.",
        "About a third of the cost of {} will come from a regional fund.",
        "The plans are on show at the town hall until the end of the month.",
    ),
)
COMPUTING = Beat(
    {
        "Hardware": "split keyboards, e-paper screens, fanless servers, solid-state drives, mesh routers, "
        "repairable laptops, USB chargers, tiny computers, studio monitors, thermal cameras, 3D printers",
        "Software": "text editors, backup tools, window managers, password vaults, static sites, shell "
        "scripts, version control, note apps, spreadsheets, photo libraries, build systems",
        "Networks": "home fibre, name servers, packet loss, wireless channels, time servers, mail "
        "filters, undersea cables, satellite links, firewalls, traffic shaping, long-range radio",
    },
    (
        "A month of living with {}",
        "What nobody tells you about {}",
        "We measured {} so that you need not",
        "The quiet progress of {}",
        "A beginner's guide to {}",
    ),
    (
        "Few things on the bench have changed as much in five years as {}.",
        "We ran every test of {} three times, on a cold machine, and kept the middle result.",
        "The defaults turned out to be sensible, and the two settings that matter are easy to find.",
        "Power draw stayed under six watts for the whole afternoon.",
        "The trouble with {} starts when the manual ends.",
        "None of this needs special tools, only patience and a spare evening.",
    ),
)
SCIENCE = Beat(
    {
        "Space": "icy moons, dark comets, solar storms, red dwarfs, lunar dust, rogue planets, pulsars, "
        "Martian clay, meteor showers, ring systems, the first galaxies",
        "Life": "octopus sleep, fungal networks, bee navigation, whale song, desert seeds, coral "
        "spawning, moth hearing, urban foxes, deep-sea sponges, bird migration, tree rings",
        "Earth": "slow earthquakes, glacier caves, peat bogs, ocean eddies, volcanic lightning, river "
        "deltas, monsoon winds, salt flats, polar clouds, ancient shorelines, sand dunes",
    },
    (
        "A new survey rewrites the story of {}",
        "Five open questions about {}",
        "The surprising physics of {}",
        "Twenty years of data on {}",
        "Why it is so hard to measure {}",
    ),
    (
        "For decades, almost all that was known about {} came from a handful of observations.",
        "The new record of {} is forty times larger, and it does not fit the textbook account.",
        "Two teams working apart reached the same figure to within a few per cent.",
        "The sample is still small, and the instruments were built for another purpose.",
        "A longer study of {} begins next year.",
        "If the result holds, several older models will need to be rebuilt.",
    ),
)
COOKING = Beat(
    {
        "Baking": "rye bread, lemon tart, cardamom buns, focaccia, ginger cake, oat biscuits, plum "
        "crumble, cheese scones, flatbread, almond cake, apple pie",
        "Suppers": "mushroom risotto, fish stew, roast chicken, red lentil dal, leek gratin, bean chilli, "
        "potato gnocchi, green curry, onion soup, baked aubergine, fried rice",
        "Pantry": "quick pickles, chilli oil, marmalade, vegetable stock, pesto, preserved lemons, "
        "granola, tomato sauce, plum chutney, herb salt, yoghurt",
    },
    (
        "The only recipe you need for {}",
        "A slower, better way to make {}",
        "Weeknight {}, with five ingredients",
        "How to rescue {}",
        "Three small changes for perfect {}",
    ),
    (
        "The secret of good {} is mostly a matter of leaving things alone.",
        "We made {} eleven times for this page, and the plainest version won.",
        "Weigh everything first, warm the pan properly, and taste before you add more salt.",
        "It keeps for three days in a cool place and is better on the second.",
        "If you have never tried {} at home, begin with half the quantity.",
        "Serve it with something sharp and green.",
    ),
)
TRAVEL = Beat(
    {
        "Mountains": "the Dolomites, the High Tatras, the Pyrenees, the Cairngorms, the Julian Alps, the "
        "Atlas, Snowdonia, the Picos, the Carpathians, the Vosges, Jotunheimen",
        "Islands": "the Azores, the Faroes, Orkney, Madeira, Lofoten, Corsica, Gotland, the Hebrides, "
        "Crete, Sardinia, Bornholm",
        "Cities": "Porto, Trieste, Ghent, Tallinn, Ljubljana, Bergen, Bologna, Gdansk, Lyon, Seville, Leipzig",
    },
    (
        "Four unhurried days in {}",
        "How to see {} without a car",
        "The best month to visit {}",
        "A walker's notebook from {}",
        "Off-season in {}",
    ),
    (
        "Most visitors give {} a single day, which is about three too few.",
        "The early train is the best way to arrive in {}, with the light still low.",
        "Paths are well marked, but carry a paper map and more water than seems sensible.",
        "Rooms are easy to find outside August, and supper is rarely served before eight.",
        "The weather in {} can turn in twenty minutes.",
        "Leave the last afternoon empty: something always turns up.",
    ),
)
SPORT = Beat(
    {
        "Football": "the high press, the back three, set pieces, youth academies, penalty shoot-outs, "
        "away form, the offside trap, winter breaks, long throws, squad rotation, artificial pitches",
        "Cycling": "team time trials, gravel racing, wider tyres, mountain stages, sprint trains, "
        "crosswinds, track pursuit, cobbled classics, altitude camps, breakaways, cyclo-cross",
        "Running": "negative splits, carbon shoes, fell races, relay handovers, hill repeats, park runs, "
        "marathon pacing, rest days, steeplechase, heat training, night trails",
    },
    (
        "The numbers behind {}",
        "Why coaches changed their minds on {}",
        "A short history of {}",
        "What this season taught us about {}",
        "In defence of {}",
    ),
    (
        "Ten seasons ago hardly anyone took {} seriously.",
        "We went through six hundred results to see what difference is made by {}.",
        "The gain is small on any one day, and decisive over a year.",
        "Smaller clubs were first to notice, because they had the least to lose.",
        "The case against {} has not gone away.",
        "Next month's fixtures will be the first real test.",
    ),
)
