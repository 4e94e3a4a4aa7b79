# Needs: CONFIG. Makes: the functions that name what the cards and the page are made from.

CARD_TABLES = ["units", "columns", "letters", "labels", "top_rows"]
CARD_FIGURES = ["map", "heat_map"]
NUMBERING = f"{FAMILY}/data/reference.tsv"
CAPTIONED = [
    *DATASET_FIGURES,
    *CARD_FIGURES,
    *("q_by_family", "clustering", "retrieval"),
    *("rbm_matrix", "rbm_network", "rbm_machines", "rbm_orders", "rbm_first_moment"),
    *("rbm_training", "rbm_temperatures", "rbm_sample_sizes"),
]


def numbering_file(wildcards):
    """[] for a data set without a reference sequence."""
    named = wildcards.study == "families" and family(wildcards).reference
    return family_file(NUMBERING, wildcards) if named else []


def card_files():
    return [
        f"{OUT}/{study}/{name}/{recipe}/cards/units.tsv"
        for (study, name), planned in PLANS.items()
        if study != "synthetic"
        for recipe in planned.recipes
    ]


def caption_files():
    """The page shows the captions of `snakemake --report`, wherever the workflow comes from."""
    return [workflow.source_path(f"../report/{kind}.rst") for kind in CAPTIONED]
