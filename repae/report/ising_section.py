"""The page's section on one Ising lattice, a test whose answer is known."""

from pathlib import Path

from repae.files import read_tsv
from repae.report.blocks import Caution, Column, Part, Picture, Section, Table, listed
from repae.report.results import leading_recipe

_COLUMNS = [
    Column("recipe", "Method"),
    Column("temperature", "Temperature", "g"),
    Column("samples", "Samples", ",d"),
    Column("bias", "Bias of bonds", "z.1%"),
    Column("bond_error", "Error per bond", ".1%"),
    Column("all_pairs_error", "Error, all pairs", ".3f"),
    Column("all_triples_error", "Error, all triples", ".3f"),
]


def ising_section(folder: Path, size: int, recipes: list[str]) -> Section:
    recovery = read_tsv(folder / "recovery.tsv")
    samples = recovery.samples.max()
    means = recovery[recovery.samples == samples].groupby("recipe").mean()
    lead = leading_recipe(recipes)
    rival = means.drop(recipes).all_pairs_error.idxmin()
    own_error, rival_error = means.all_pairs_error[lead], means.all_pairs_error[rival]
    about = (
        f"A simulated {size} × {size} lattice in which each site is coupled to its "
        "four neighbours. No method is told so, which makes it a test with a known answer."
    )
    temperatures = listed(f"{temperature:g}" for temperature in recovery.temperature.unique())
    findings = [
        f"From {samples:,} samples, a bond's strength is recovered with a typical error of "
        f"{listed(f'{means.bond_error[name]:.1%} by the {name} recipe' for name in recipes)}.",
        f"Over all pairs, bonded or not, the {lead} recipe's error is {own_error:.3f} in log odds, "
        f"against {rival_error:.3f} for the best usual tool, {rival} (mean over T = "
        f"{temperatures}; one simulation each, so a small difference may be chance).",
    ]
    beaten = Caution("A simpler method wins", f"Over all pairs, {rival} errs less than {lead}.")

    def picture(title: str, kind: str, rank: int) -> Picture:
        return Picture(title, folder / "figures" / f"{kind}.svg", f"rbm_{kind}", rank)

    note = "Errors are root mean squares: of bonds as a share of the truth, otherwise in log odds."
    table = Table("Every case", note, recovery, _COLUMNS, folder / "recovery.tsv")
    by_temperature = picture("By temperature", "temperatures", 1)
    checks = picture("Couplings by order", "orders", 5), picture("During training", "training", 6)
    shown = (
        f"These are of the {'paper' if 'paper' in recipes else 'tuned'} recipe, from "
        f"{samples:,} samples at T = {recovery.temperature.min():g}."
    )
    parts = [
        Part("Recovery", "", [by_temperature, picture("By sample size", "sample_sizes", 3), table]),
        Part("Checks", shown, [*checks]),
    ]
    figures = [
        (f"{means.bond_error[lead]:.1%}", f"error per bond, {lead}"),
        (f"{own_error:.3f}", f"error over all pairs, {lead}"),
        (f"{rival_error:.3f}", "the same, best usual tool"),
    ]
    glance = {"rows": samples, "bond_error": means.bond_error[lead], "score": own_error}
    glance |= {"rival": rival, "rival_score": rival_error}
    cautions = [beaten] if rival_error < own_error else []
    return Section("ising", folder.name, about, figures, findings, cautions, parts, glance)
