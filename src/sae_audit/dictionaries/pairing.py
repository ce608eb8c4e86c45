"""Whether a model, at a site, gives the activations that a dictionary was trained on."""

from sae_audit.dictionaries.lens import LensDictionary
from sae_audit.subjects.processing import differing_steps, steps_that_move
from sae_audit.subjects.sites import parse_site
from sae_audit.subjects.transformer import TransformerSubject


def misfit(
    subject: TransformerSubject, dictionary: LensDictionary, *, in_memory: bool
) -> tuple[str, str] | None:
    """The key at fault and its problem. A model `in_memory` is never changed, so it must fit."""
    dimension = dictionary.atoms.shape[1]
    if not reads_site(subject, dictionary):
        return "site", f"the dictionary reads {dictionary.site}; leave the site out"
    if subject.dimension != dimension:
        return "sae", (
            f"the dictionary takes {dimension} dimensions, and {subject.site} of "
            f"{subject.model.cfg.model_name} has {subject.dimension}; "
            "name the model that it was trained on"
        )
    if problem := unknown_processing(subject, dictionary):
        return "sae", f"the dictionary {problem}"
    # One that says nothing of its model is taken to have been trained on the model at hand.
    compared = in_memory and (dictionary.model_name or dictionary.processing)
    if compared and (steps := differing_steps(subject.model, subject.site, dictionary.processing)):
        wanted = ", ".join(dictionary.processing)
        return "model", (
            f"the dictionary was trained on {f'weights with {wanted}' if wanted else 'raw weights'}"
            f", and these differ in {', '.join(steps)}; give the model's name, or load it afresh"
            + (" and call process_weights with those steps alone" if wanted else "")
        )
    return None


def reads_site(subject: TransformerSubject, dictionary: LensDictionary) -> bool:
    """One block's output and the next one's input are one site."""
    if dictionary.site in (None, subject.site):
        return True
    ours = parse_site(subject.model, subject.site)
    return ours is not None and ours == parse_site(subject.model, dictionary.site)


def unknown_processing(subject: TransformerSubject, dictionary: LensDictionary) -> str | None:
    """Reconstruction cannot settle it: a shift may move latents and hardly add to the error."""
    if dictionary.processing_is_known:
        return None
    if not (steps := steps_that_move(subject.model, subject.site)):
        return None
    return (
        f"is in an old format, and does not say whether its model had {' or '.join(steps)}; give "
        'a published one as "release:id", or add "model_from_pretrained_kwargs": '
        f'{{"{steps[0]}": true}} (false for raw weights) to its cfg.json or metadata'
    )
